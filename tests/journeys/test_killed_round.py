from tests.notification.crash import round_with_a_crash, standing
from tests.notification.servers import PostOffice


def test_a_worker_killed_halfway_writes_to_nobody_twice_and_names_the_message_in_doubt(archive):
    post = PostOffice().start()
    try:
        written = round_with_a_crash(archive, post, 20)
    finally:
        post.stop()
    assert len(written) == 20 and set(written.values()) == {1}
    assert standing(archive) == [[post.recipients[9]], 19, 19]
