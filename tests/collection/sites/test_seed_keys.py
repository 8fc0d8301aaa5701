import pytest
from hypothesis import given
from hypothesis import strategies as st

from collection.profiles.platform_advice import warning_about
from collection.profiles.scope import reach_of
from collection.sites.seed_keys import clean_seed, seed_key
from crawler.platforms import account_of, platform_of
from crawler.scope import would_capture
from crawler.settings import Settings


def key(text):
    return seed_key(clean_seed(text))


def takes(scope, seeds, url):
    seeds = [clean_seed(seed) for seed in seeds]
    reach = reach_of(scope, seeds)
    return would_capture(Settings(seeds, reach.scope, reach.prefixes, rules=reach.rules), url).accepted


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://www.example.org/a/", "example.org/a"),
        ("https://twitter.com/AdaQuill?lang=en", "mobile.x.com/adaquill/"),
        ("en-gb.facebook.com/AdaQuill/about/?ref=page", "fb.com/adaquill"),
        ("facebook.com/profile.php?id=7&sk=about", "m.facebook.com/profile.php?id=7"),
        ("youtube.com/@quill/videos", "youtube.com/@Quill"),
        ("youtube.com/watch?v=aB&feature=share", "m.youtube.com/watch?v=aB"),
        ("quill.blogspot.co.uk/?m=1", "www.quill.blogspot.com"),
    ],
)
def test_spellings_of_one_site_share_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("example.org/Quill", "example.org/quill"),
        ("x.com/quill/status/1", "x.com/quill/status/2"),
        ("x.com/quill/status/1", "x.com/quill"),
        ("facebook.com/profile.php?id=7", "facebook.com/profile.php?id=77"),
        ("facebook.com/story.php?story_fbid=1&id=7", "facebook.com/story.php?story_fbid=2&id=7"),
        ("youtube.com/watch?v=aB", "youtube.com/watch?v=ab"),
        ("instagram.com/p/aB", "instagram.com/p/ab"),
        ("quill.wordpress.com/?p=1", "quill.wordpress.com/?p=2"),
        ("quill.wordpress.com/a.pdf", "quill.wordpress.com"),
    ],
)
def test_posts_and_other_accounts_stay_distinct(one, other):
    assert key(one) != key(other)


def test_a_post_belongs_to_its_account():
    account = account_of("https://twitter.com/Quill/status/1")
    assert account[:3] == ("X (Twitter)", "https://twitter.com/Quill", "x.com/quill")
    assert "https://x.com/quill" in account.prefixes
    assert account_of("https://quill.wordpress.com/2026/")[:2] == ("WordPress.com", "https://quill.wordpress.com/")


def test_a_platforms_own_pages_name_no_account():
    assert account_of("https://youtube.com/watch?v=1") is None
    assert "scripts" in warning_about(platform_of("https://youtube.com/watch?v=1"))
    assert platform_of("https://developers.facebook.com/docs") is None
    assert platform_of("https://notfacebook.com/quill") is None


@pytest.mark.parametrize("scope", ["directory", "host", "domain"])
def test_a_capture_stays_within_the_account(scope):
    assert takes(scope, ["twitter.com/Quill"], "https://x.com/quill/status/1")
    assert not takes(scope, ["twitter.com/Quill"], "https://twitter.com/Quillson")
    assert takes(scope, ["quill.wordpress.com"], "https://quill.wordpress.com/about/")
    assert not takes(scope, ["quill.wordpress.com"], "https://other.wordpress.com/")
    assert not takes(scope, ["youtube.com/watch?v=1"], "https://youtube.com/watch?v=2")


def test_a_sites_own_host_keeps_its_scope_beside_an_account():
    seeds = ["quill.example/home/index.html", "facebook.com/quill"]
    assert takes("host", seeds, "http://quill.example/news")
    assert not takes("host", seeds, "http://facebook.com/other")
    assert takes("domain", seeds, "http://blog.quill.example/")
    assert takes("directory", seeds, "http://quill.example/home/more.html")
    assert not takes("directory", seeds, "http://quill.example/news")


def test_a_directory_within_an_account_is_not_widened():
    assert not takes("directory", ["quill.wordpress.com/2026/"], "http://quill.wordpress.com/2025/")


@given(
    st.sampled_from(["m.facebook.com", "x.com", "youtube.com", "sites.google.com", "a.medium.com", "medium.com"]),
    st.lists(st.sampled_from([*"/?&=@.*Q7", "about", "profile.php?id=", "pages", "%20"]), max_size=8).map("".join),
    st.sampled_from(["directory", "host", "domain"]),
)
def test_no_address_within_a_platform_reaches_a_strangers_account(host, path, scope):
    seed = f"https://{host}/q{path}"
    assert key(seed) == key(seed.replace("https://", "http://www."))
    assert not takes(scope, [seed], f"https://{host.removeprefix('a.')}/quill/stranger")
