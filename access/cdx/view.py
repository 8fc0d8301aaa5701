import json

from django.http import HttpRequest, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from access.cdx.lines import Line, as_cdxj, in_blocks
from access.cdx.query import BadQueryError, answer, chosen_fields
from access.policy.decision import viewer_of, visible_resources
from access.replay import csp
from access.replay.responses import NOT_CACHED

_HEADERS = {"Cache-Control": NOT_CACHED, "Content-Security-Policy": csp.RAW, "X-Content-Type-Options": "nosniff"}


def cdx(request: HttpRequest) -> HttpResponseBase:
    """Answer /cdx with what the viewer may replay, and nothing else."""
    output = request.GET.get("output") or "cdxj"
    try:
        if output not in ("cdxj", "json"):
            raise BadQueryError("output must be cdxj or json.")
        if "%00" in request.META.get("QUERY_STRING", ""):
            raise BadQueryError("The query contains a NUL character.")
        fields = chosen_fields(request.GET)
        lines = answer(visible_resources(viewer_of(request)), request.GET)
    except BadQueryError as error:
        return JsonResponse({"message": str(error)}, status=400, headers=_HEADERS)

    def written(line: Line) -> str:
        if output == "json":
            return json.dumps({name: line[name] for name in fields} or line) + "\n"
        return " ".join(line[name] for name in fields) + "\n" if fields else as_cdxj(line)

    media_type = "text/x-ndjson" if output == "json" else "text/plain; charset=utf-8"
    return StreamingHttpResponse(in_blocks(map(written, lines)), content_type=media_type, headers=_HEADERS)
