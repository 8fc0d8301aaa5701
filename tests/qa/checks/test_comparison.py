from django.urls import reverse

from qa.checks.comparison import compare
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.wire import NOT_FOUND, Reply


def test_two_captures_are_compared_by_count_size_type_and_text(collection, cast):
    site = make.approved_site(collection, "http://penny.example/")
    plan, logo = Reply(b"%PDF plan", "application/pdf"), Reply(b"GIF", "image/gif")
    before = {"": "<p>Same<p>I will raise the tax on tea<script>1</script>", "plan.pdf": plan, "logo.gif": logo}
    after = {
        "": "<p>Same<p>I will cut the tax on tea<p>&lt;b&gt;",
        "plan.pdf": NOT_FOUND,
        "logo.gif": logo,
        "News": "Hi",
    }
    old = stored_capture(site, {f"http://penny.example/{path}": reply for path, reply in before.items()})
    new = stored_capture(site, {f"https://www.penny.example/{path}": reply for path, reply in after.items()})

    def names(**filters):
        return {
            change: [each.url.rpartition("/")[2] for each in listed]
            for change, listed in compare(old, new, **filters).items()
        }

    assert names() == {"new": ["News"], "changed": [""], "missing": ["plan.pdf"], "unchanged": ["logo.gif"]}
    assert sum(names(file_type="pdf").values(), []) == ["plan.pdf"] and sum(names(text="nEWS").values(), []) == ["News"]  # noqa: RUF017

    client = cast.client("cataloguer")
    page = client.get(reverse("qa:compare", args=[site.pk]), {"change": "changed"})
    assert [(total["count"], total["size"]) for total in page.context["totals"]] == [
        (1, 2),
        (1, len(after[""])),
        (1, 9),
        (1, 3),
    ]
    assert all(f"/staff/captures/{each.pk}/replay/?url=" in page.text for each in (old, new))
    diff = client.get(reverse("qa:diff", args=[site.pk]), {"old": old.pk, "new": new.pk, "url": new.entry_url}).text
    assert "<del>raise</del> <ins>cut</ins>" in diff and "<ins>&lt;b&gt;</ins>" in diff

    foreign = stored_capture(make.approved_site(collection, "http://sam.example/"), {new.entry_url: "Other"})
    asked = {"old": foreign.pk, "new": new.pk, "url": new.entry_url}
    assert client.get(reverse("qa:diff", args=[site.pk]), asked).status_code == 404
