"""No operation gives a server error, or an answer that departs from the schema."""

import socket

import pytest
from schemathesis import GenerationMode

from tests.archive_site.fuzzing import sealed, trial_of
from tests.archive_site.operations import NAMES, description, operations
from tests.test_permissions import signed_in  # noqa: F401


@pytest.fixture
def trials(signed_in, db, web):  # noqa: F811
    return lambda name: [trial_of(name, method, web, signed_in) for method in operations().get(name, ())]


def test_every_operation_is_tried():
    assert operations().keys() <= set(NAMES)
    assert sum(map(len, operations().values())) == sum(map(len, description()["paths"].values()))


def test_the_seal_stops_a_request_to_a_site(trials, web):
    site = web()
    with trials("api:nomination-live-check")[0] as trial:
        assert [remark["code"] for remark in trial.send_real(url=site.url()).json()["remarks"]] == ["unreachable"]
    with pytest.raises(AssertionError), sealed(), pytest.raises(OSError, match="Sealed"):
        socket.create_connection(("127.0.0.1", site.port))


@pytest.mark.sqlite_only
@pytest.mark.parametrize("name", NAMES)
def test_real_input_and_a_little_made_up(name, trials):
    for each in trials(name):
        with each as trial:
            answer = trial.send_real()
            assert answer.status_code < 300 or trial.operation.method == "delete", answer.text  # it may be in use
            trial.send_made_up(GenerationMode.POSITIVE, 2)


@pytest.mark.both_databases
@pytest.mark.parametrize("name", ["api:nomination-list", "api:capture-list"])
def test_what_a_database_cannot_hold_is_refused(name, trials):
    for each in trials(name):
        with each as trial:
            statuses = {trial.send_real(**change).status_code for change in trial.extremes() if "profile" not in change}
            assert 400 in statuses


@pytest.mark.long
@pytest.mark.parametrize("name", NAMES)
def test_extremes_and_much_that_is_made_up(name, trials):
    for each in trials(name):
        with each as trial:
            for change in trial.extremes():
                trial.send_real(**change)
            trial.send_made_up(GenerationMode.POSITIVE, 15)
            trial.send_made_up(GenerationMode.NEGATIVE, 5)
