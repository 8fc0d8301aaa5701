"""/wasapi/v1/webdata, in Archive-It's dialect."""

import logging
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.http import Http404
from django.http.response import HttpResponseBase
from django.utils.translation import gettext as _
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from access.policy.decision import PUBLIC, visible_captures
from access.usage_stats import count_partners_download
from acquisition.models import Capture, WarcFile, WarcImport
from acquisition.warc_files import open_checked
from collection.api.authentication import PasswordAuthentication, TokenAuthentication
from collection.audit.log import from_collection
from collection.models import Collection
from collection.permissions import Ability, collections_for
from core.batches import batches
from core.db.id_lists import among, ids_of
from core.web.ranges import resumable
from preservation.mets.markup import instant
from preservation.wasapi.blocks import CheckedBlocks
from preservation.wasapi.files import address_of, listings_for, offered_files, offered_in_parts, public_name
from preservation.wasapi.query import MAX_PAGE_SIZE, Query, asked_for, matching, with_crawls

log = logging.getLogger(__name__)


class _Wasapi(APIView):
    authentication_classes = [PasswordAuthentication, TokenAuthentication, SessionAuthentication]
    schema = None  # it has a specification of its own

    def get_authenticate_header(self, request: Request) -> str | None:  # type: ignore[override]
        """Challenge only a client that sent nothing. Others get 403, by which clients know a wrong password."""
        return None if "Authorization" in request.headers else 'Basic realm="WASAPI"'

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


class WebData(_Wasapi):
    def get(self, request: Request) -> Response:
        query = Query(data=request.query_params)
        query.is_valid(raise_exception=True)
        listed = _listed_in(request.user, query.validated_data)
        # The oldest first, so that a new file never shifts a page.
        ids = sorted(
            pk for part in offered_in_parts(request.user) for pk in matching(part, query.validated_data, listed)
        )
        page, size = query.validated_data["page"], min(query.validated_data["page_size"], MAX_PAGE_SIZE)
        shown = ids[(page - 1) * size : page * size]
        if page > 1 and not shown:
            raise NotFound(_("There is no such page."))
        address = settings.APP_URL + request.get_full_path()
        files = with_crawls(WarcFile.objects.order_by("pk"))
        return Response(
            {
                "count": len(ids),
                "next": replace_query_param(address, "page", page + 1) if page * size < len(ids) else None,
                "previous": replace_query_param(address, "page", page - 1) if page > 1 else None,
                "includes-extra": False,
                "request-url": address,
                "files": [_described(file, listed) for batch in batches(shown) for file in files.filter(pk__in=batch)],
                **_note(request.user, query.validated_data, listed),
            }
        )


class WebDataFile(_Wasapi):
    def get(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        file = offered_files(request.user).filter(pk=pk).first()
        if not file or public_name(file) != name:
            raise Http404
        held = ExitStack()
        is_whole = request.method == "GET" and "Range" not in request.headers
        try:  # before the status is sent, which cannot be taken back
            opened: Any = open_checked(file.name) if is_whole else CheckedBlocks(file.name, file.sha256)
            response = resumable(request, held.enter_context(opened), name, file.size, file.sha256, held.close)
        except OSError as error:
            held.close()
            log.error("%s cannot be read (%s).", file.name, error)
            problem = {"detail": _("The file cannot be read just now. Try again later."), "fields": {}}
            return Response(problem, 503, headers={"Retry-After": "300"})
        owner = file.capture.site if file.capture else Collection.objects.get(warc_imports=file.source_id)
        count_partners_download(request, owner)
        return from_collection(response, owner if isinstance(owner, Collection) else owner.collection)


def _listed_in(user: Any, asked: dict[str, Any]) -> dict[int, tuple[int, str]]:
    """Return by site the id and slug of the collection that lists it, unless its home is asked for too."""
    chosen = asked_for(collections_for(user, Ability.KNOW), asked)
    listings = listings_for(user).filter(collection__in=chosen).exclude(listing_of__collection__in=chosen)
    rows = listings.order_by("-pk").values_list("listing_of", "collection", "collection__slug")
    return {site: (collection, slug) for site, collection, slug in rows}


def _note(user: Any, asked: dict[str, Any], listed: dict[int, tuple[int, str]]) -> dict[str, str]:
    """Say so, if public captures of the asked collections' sites lie in files that another collection imported."""
    chosen = asked_for(collections_for(user, Ability.KNOW), asked)
    elsewhere = Capture.objects.filter(imports__in=WarcImport.objects.exclude(collection__in=chosen))
    ids = ids_of(elsewhere.filter(Q(site__collection__in=chosen) | Q(site__in=among(listed))))
    if not ids or not visible_captures(PUBLIC).filter(pk__in=among(ids)).exists():
        return {}
    return {"note": _("Some captures lie in files that another collection imported. Ask for a package to get them.")}


def _described(file: Any, listed: dict[int, tuple[int, str]]) -> dict[str, Any]:
    collection, slug = listed.get(file.site_id, (file.collection_id, file.collection_slug))
    return {
        "filename": public_name(file),
        "filetype": "warc",
        "size": file.size,
        "checksums": {"md5": file.md5, "sha1": file.sha1},
        "collection": collection,
        "collection-name": slug,
        "crawl": file.crawl,
        "crawl-start": file.crawl_start and instant(file.crawl_start),
        "crawl-time": file.crawl_time and instant(file.crawl_time),
        "locations": [address_of(file)],
    }
