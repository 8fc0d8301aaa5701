"""A round whose worker is killed halfway, in a whole installation. benchmarks/notice_round.py runs it at full size."""

from collections import Counter

from tests.support.needs import eventually

RELEASE = """
from notification.outgoing import rounds
collection = Collection.objects.get()
rounds.release(rounds.draft_round(collection, collection.sites.all(), "notice", None), None)
"""
# In place of waiting for the three minutes after which a claim counts as dead, and for the scheduler's next sweep.
MOVE_ON = """
from notification import tasks
Notice.objects.filter(state="sending").update(claimed_at="2000-01-01T00:00Z")
tasks.send_notices.delay()
"""


def round_with_a_crash(archive, post, count, seconds=90):
    """Returns how often each address was written to."""
    archive.environment |= {"EMAIL_URL": f"smtp://127.0.0.1:{post.port}", "GLEANERY_MAIL_PER_MINUTE": "100000"}
    seeds = archive.folder / "seeds.csv"
    seeds.write_text("URL,E-mail\n" + "".join(f"http://site{n}.example/,owner@site{n}.example\n" for n in range(count)))
    prepare = (
        "from django.core.management import call_command as run\n"
        "run('create_collection', 'vote', '--policy', 'opt-out')\n"
        f"run('import_seeds', {str(seeds)!r}, '--collection', 'vote', '--approve')"
    )
    archive.run("shell", "-v0", "-c", prepare + RELEASE)
    assert post.kill_at(count // 2, archive.start("worker", "work")).wait(seconds), archive.log
    archive.run("shell", "-v0", "-c", MOVE_ON)
    worker = archive.start("worker", "work")
    eventually(lambda: len(post.delivered) >= count, seconds)
    worker.terminate()  # it finishes the task in hand
    worker.wait(60)
    return Counter(post.recipients)


def standing(archive):
    """The addresses whose fate is unknown, how many messages are sent, and how many sites have had notice."""
    return archive.evaluate(
        "[list(Notice.objects.filter(state='unknown').values_list('address', flat=True)),"
        "Notice.objects.filter(state='sent').count(), Permission.objects.exclude(noticed_on=None).count()]"
    )
