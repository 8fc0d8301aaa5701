"""Properties of import maps. tests/testweb/link_cases.py has a whole site that uses one."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.links.import_maps import ImportMap

SITE = "http://a.example/"
seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)
paths = st.lists(st.sampled_from(["a", "b", "@c"]), min_size=1, max_size=3).map("/".join)


@seeded
@given(st.sets(paths), st.sets(paths), paths, paths)
def test_the_longest_prefix_in_the_narrowest_scope_wins(prefixes, scopes, specifier, folder):
    def entries(scope):
        return {f"{prefix}/": f"/{scope}/from/{prefix}/to/" for prefix in prefixes}

    import_map = ImportMap()
    import_map.add(json.dumps({"imports": entries("top"), "scopes": {f"/{s}/": entries(s) for s in scopes}}), SITE)
    prefix = max((each for each in prefixes if specifier.startswith(f"{each}/")), key=len, default=None)
    scope = max((each for each in scopes if f"{folder}/".startswith(f"{each}/")), key=len, default="top")
    expected = prefix and f"{SITE}{scope}/from/{prefix}/to{specifier.removeprefix(prefix)}"
    assert import_map.resolve(specifier, f"{SITE}{folder}/main.js") == expected


words = st.sampled_from(["imports", "scopes", "", "/", "a", "a/", "./a", "http://", "//[", "/\ud800", "data:,"])


@seeded
@given(st.recursive(words | st.none() | st.integers(), lambda inner: st.dictionaries(words, inner, max_size=4)))
def test_a_malformed_map_gives_web_addresses_or_nothing(value):
    import_map = ImportMap()
    for stated in (value, {"imports": value}, {"scopes": value}):
        import_map.add(json.dumps(stated), SITE)
    urls = [*import_map.modules(), *(import_map.resolve(name, SITE) for name in ("a", "a/b", "./a"))]
    assert all(url.startswith("http://") for url in urls if url)
