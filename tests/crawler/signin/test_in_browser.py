"""Signing in where scripts build the form, and what the browser does once signed in."""

import json

import pytest

from crawler.steps import make_steps
from tests.crawler.browsing import browsers, texts  # noqa: F401
from tests.support.members import PASSWORD, Club, html, written_to
from tests.testweb.casebook import ADDRESSES
from tests.testweb.wire import Reply

pytestmark = pytest.mark.usefixtures("browsers")

TWO_STEPS = """<div id=root></div><script>
root.innerHTML = "<input id=who type=text placeholder=Email><button id=on>Next</button>";
on.onclick = () => {
  const q1 = who.value;
  root.innerHTML = "<input id=secret type=password><button>Show</button><button id=go>Sign in</button>";
  go.onclick = async () => {
    const body = JSON.stringify({ q1, q2: secret.value, token: document.cookie.split("guard=")[1] });
    await fetch("%s", { method: "POST", body, mode: "no-cors" }).catch(() => {});
    for (let tries = 0; tries < 3; tries++) {
      const answer = await (await fetch("/door", { method: "POST", body })).json().catch(() => null);
      if (answer) return (localStorage.key1 = answer.access_token), (location = "/");
    }
  };
};
</script>"""
APPLICATION = """<div id=root></div><button onclick="get('/api/shuffle')">Details</button>
<button id=more onclick="get('/api/list?page=2'); this.remove()">Load more</button><script>
const headers = { Authorization: "Bearer " + localStorage.key1 };
const get = async (url) => root.append((await (await fetch(url, { headers })).json()).text);
fetch("/api/presence", { method: "POST", headers, body: "{}" });
get("/api/list");
</script>"""


def application(serve):
    club = Club(wall="401")
    server = serve(club)
    form = html(TWO_STEPS % server.url("/spy", ADDRESSES[1]), **{"Set-Cookie": f"guard={club.token}; Path=/"})
    club["/door"] = lambda request: club.enter(request) if request.method == "POST" else form
    club["/"] = html(APPLICATION)

    def listing(request, session):
        text = "Later minutes" if "page=2" in request.target else f"First minutes for {session}"
        return Reply(json.dumps({"text": text}).encode(), "application/json")

    club.private["/api/list"] = listing
    return club, server


def test_a_script_built_form_with_a_token_and_only_paging_afterwards(serve, member, tmp_path):
    club, server = application(serve)
    outcome = member(server, engine="automatic").run()
    assert (outcome.sign_in, club.tries, club.changes) == ("confirmed", [PASSWORD], [])
    assert "First minutes for hidden" in texts(tmp_path / "out")[""]
    assert "Later minutes" in texts(tmp_path / "out")[""]
    assert not [each for each in (*club.sessions, "ouvre") if each.encode() in written_to(tmp_path)]
    assert {request.host for request in server.log} == {ADDRESSES[0]}


def test_a_script_gets_no_second_try(serve, member):
    club, server = application(serve)
    club.password = "another"
    assert member(server, engine="automatic").run().sign_in == "wrong-password"
    assert len(club.tries) == 1


@pytest.mark.long
def test_a_page_that_was_rendered_while_signed_out_is_rendered_again(serve, member, tmp_path):
    club, server = application(serve)
    club["/"] = html(APPLICATION + "<a href=/second>Second</a>")
    club["/second"] = html(APPLICATION.replace("/api/list", "/api/other") + "<img src=/tick>")
    club["/api/other"] = lambda request: (len(club.tries) == 1 and club.sessions.clear()) or club.answer(request)
    club.private |= {"/api/other": club.private["/api/list"], "/tick": ""}
    assert member(server, engine="browser").run().sign_in == "confirmed"
    assert len(club.tries) == 2 and "First minutes" in texts(tmp_path / "out")["second"]


@pytest.mark.long
def test_a_members_steps_press_no_order(serve, member):
    club = Club()
    labels = {"a1": "Minutes", "a2": "Publish", "a3": "Log out"}
    buttons = (f"<button onclick=\"fetch('/' + '{path}')\">{label}</button>" for path, label in labels.items())
    club.private["/"] += "".join(buttons)
    server = serve(club)
    steps = make_steps([{"action": "press", "target": label} for label in labels.values()])
    outcome = member(server, engine="automatic", steps=steps).run()
    assert [report["problem"] for report in outcome.steps] == ["", "acts", "acts"]
    assert [report["presses"] for report in outcome.steps] == [1, 0, 0]
