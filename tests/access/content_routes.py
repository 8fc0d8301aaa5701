from tests.support.content_routes import LINKED_REPLAY, REPLAY, STAMP, URL, WORD, Reveal, finds, finds_by_key

REVEALS = [
    Reveal("replay_raw", REPLAY, finds(WORD, f"/web/{STAMP}id_/{URL}")),
    Reveal("replay_raw", REPLAY, finds(WORD, f"/web/2020rec_/{URL}?_=1700000000000")),
    Reveal("replay_raw", REPLAY, finds(WORD, f"/web/{STAMP}{{capture.pk}}id_/{URL}")),
    Reveal("replay_frame", REPLAY, finds(STAMP, f"/web/2020/{URL}")),
    Reveal("replay_banner", REPLAY, finds(STAMP, f"/web/static/banner/2020/{URL}never-captured")),  # offers dates
    Reveal("replay_cite", REPLAY, finds(STAMP, f"/cite/2020/{URL}")),
    Reveal("replay_citation_file", REPLAY, finds("TY  - ELEC", f"/cite/ris/{STAMP}/{URL}")),
    Reveal("replay_feed", REPLAY, finds(STAMP, f"/web/static/feed/2020/1/{URL}")),
    Reveal("replay_calendar", REPLAY, finds(STAMP, f"/web/*/{URL}")),
    Reveal("replay_timemap", REPLAY, finds(STAMP, f"/web/timemap/link/{URL}")),
    Reveal("replay_timemap_part", REPLAY, finds(STAMP, f"/web/timemap/from/19990101000000/{URL}")),
    Reveal("replay_timegate", REPLAY, lambda client, capture: client.get(f"/web/{URL}").status_code == 302),
    Reveal("replay_cdx", REPLAY, finds(STAMP, "/cdx?url=penny.example/*")),
    Reveal("replay_cdx", REPLAY, finds(STAMP, "/cdx?url=penny.example/*&closest=2020&filter=~mime:text&limit=50")),
    Reveal("replay_raw", LINKED_REPLAY, finds_by_key(WORD, f"/web/{STAMP}{{key}}rec_/{URL}")),
    Reveal("replay_frame", LINKED_REPLAY, finds_by_key(STAMP, f"/web/20200101000000{{key}}/{URL}"), takes_turns=True),
]

# The replay host's other routes, which read nothing of the archive.
HARMLESS = {
    *("replay_home", "replay_preview", "replay_end_preview", "replay_look_up", "replay_switch_language"),
    *("replay_worker", "replay_asset", "replay_unframed", "replay_repair_counter", "replay_old_address"),
}
