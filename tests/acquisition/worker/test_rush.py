from acquisition.worker import rush
from crawler.browser import pool


def test_the_browsers_wait_through_a_rush_but_not_for_ever(monkeypatch):
    browsers, watcher = pool.Pool(2), rush.Rush()
    monkeypatch.setattr(pool, "for_captures", lambda: browsers)

    def is_held(fetching):
        watcher.note(fetching)
        return browsers.is_crowded

    assert [is_held(count) for count in (50, 500, 50, 5, 500)] == [False, True, True, False, True]
    monkeypatch.setattr(rush, "MAX_SECONDS", 0)
    assert not is_held(500)
