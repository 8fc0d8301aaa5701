"""Drawing a list's preview: at once if the list is short, and else in a task that stores what it drew."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from collection.background import queue
from collection.background.runs import Result, Run
from collection.forms.seedlists import PreviewForm
from collection.models import SeedList, Task
from collection.permissions import abilities
from collection.seedlists.background import work_in
from collection.seedlists.importer import fingerprint, preview
from collection.seedlists.options import Options
from collection.seedlists.plan import Plan, Progress
from collection.seedlists.report import Report, Verdict
from core.encodings import EncodingError

LONG_BYTES = 200_000  # some thousands of rows, which take a second or two
PAGE = 100
SHOWN = {Verdict.REJECTED: PAGE, Verdict.CHANGED: PAGE, Verdict.NEW: 10, Verdict.DUPLICATE: 5}  # rows of each


def draw(upload: SeedList, options: Options, progress: Progress | None = None) -> tuple[str, Report | None]:
    """Return the preview's HTML, which is empty if the encoding must be asked for, and the report if there is one."""
    context: dict[str, Any] = {"collection": upload.collection, "upload": upload}
    try:
        plan = Plan(upload.collection, bytes(upload.content), upload.name, options, progress)
        context["form"] = PreviewForm(plan, abilities(upload.sender, upload.collection))
        report = preview(plan, upload.sender)
    except EncodingError:
        return "", None
    except ValidationError as error:
        context["error"] = " ".join(error.messages)
    else:
        groups = [(verdict, report.having(verdict), most) for verdict, most in SHOWN.items()]
        context |= {
            "report": report,
            "fingerprint": fingerprint(plan),
            "work": work_in(plan),
            "groups": [(verdict, len(rows), rows[:most]) for verdict, rows, most in groups if rows],
            "incomplete": report.incomplete[:PAGE],
            "needing_sign_in": report.needing_sign_in[:PAGE],
        }
    return render_to_string("collection/import_plan.html", context), context.get("report")


@transaction.atomic
def draw_later(upload: SeedList, options: Options) -> Task:
    """Ask for a preview in place of the last one, which stops if it is under way."""
    earlier = SeedList.objects.select_for_update().values_list("preview", flat=True).get(pk=upload.pk)
    arguments = {"list": upload.pk, "options": options.to_json()}
    title = _("Preview of %s") % upload.name
    task = queue.add(draw_in_steps, title, 0, upload.sender, collection=upload.collection, arguments=arguments)
    SeedList.objects.filter(pk=upload.pk).update(preview=task)
    if earlier != task.pk:
        queue.discard(Task.objects.filter(pk=earlier or 0))
    queue.wake_worker()
    return task


def draw_in_steps(run: Run) -> Result:
    def progress(done: int, total: int) -> None:
        run.task.total = total
        with run.step(done - run.task.done):
            pass

    upload = SeedList.objects.filter(pk=run.arguments["list"]).first()
    if not upload:
        return Result()
    options = run.arguments["options"]
    html, report = draw(upload, Options.from_json(options), progress)
    drawn = {"html": html, "report": report and report.stored(), "options": options}
    return Result(page=upload.get_absolute_url(), data=drawn)
