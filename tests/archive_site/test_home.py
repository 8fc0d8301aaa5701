from tests.support import make


def test_each_role_sees_only_the_work_that_it_can_do(cast, collection):
    make.nominated_site(collection, "http://one.example/")
    make.approved_site(collection, "http://two.example/")
    curator, cataloguer = (cast.client(who).get("/staff/").text for who in ("curator", "cataloguer"))
    assert "1 nomination awaits a decision" in curator and "1 record is still a draft" in curator
    assert "awaits a decision" not in cataloguer and "1 record is still a draft" in cataloguer
    assert "Test Election" not in cast.client("outsider").get("/staff/").text
