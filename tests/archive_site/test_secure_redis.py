"""A rediss:// address, with a real Redis whose certificate comes from a private authority."""

from contextlib import closing

import pytest
import redis
from celery import Celery
from kombu.exceptions import OperationalError

from acquisition.worker.redis_politeness import RedisGate
from archive_site import health, services
from archive_site.api import throttling
from archive_site.doctor.databases import check_redis
from archive_site.doctor.findings import Examination
from archive_site.environment import SetupError
from crawler.guard import Guard
from tests.support.needs import eventually
from tests.support.servers import free_port, is_listening, redis_command, running


@pytest.fixture(scope="module")
def port(certificates):
    port = free_port()
    files = ["--tls-cert-file", certificates.certificate, "--tls-key-file", certificates.key]
    with running([*redis_command(0), "--tls-port", str(port), *files, "--tls-auth-clients", "no"]):
        eventually(lambda: is_listening(port))
        yield port


def by_celery(url):
    with Celery(broker=url, set_as_current=False).connection_for_write() as connection:
        return connection.ensure_connection(max_retries=0).default_channel.client.ping()


def by_politeness(url):
    with closing(RedisGate(url)) as gate:
        return gate._redis.ping()


def by_throttling(url):
    return throttling._redis(url).ping()


@pytest.mark.parametrize("ping", [by_celery, by_politeness, by_throttling])
def test_each_client_checks_the_certificate_and_its_name(port, certificates, ping):
    assert ping(services.redis_url(f"rediss://localhost:{port}/0", certificates.authority))
    assert ping(services.redis_url(f"rediss://localhost:{port}?ssl_ca_certs={certificates.authority}", ""))
    assert ping(services.redis_url(f"rediss://127.0.0.1:{port}?ssl_cert_reqs=CERT_NONE", ""))
    for url, authority, complaint in (
        (f"rediss://localhost:{port}/0", "", "unable to get local issuer"),
        (f"REDISS://127.0.0.1:{port}/0?ssl_cert_reqs=CERT_REQUIRED", certificates.authority, "mismatch"),
    ):
        with pytest.raises((redis.ConnectionError, OperationalError), match=complaint):
            ping(services.redis_url(url, authority))


def test_health_and_doctor_tell_of_an_untrusted_certificate(port, certificates, settings, db):
    for authority, level, words in (("", "problem", "GLEANERY_CA_FILE"), (certificates.authority, "ok", "answers")):
        settings.REDIS_URL = services.redis_url(f"rediss://localhost:{port}/0", authority)
        (finding,) = check_redis(Examination())
        assert finding.level == level and words in finding.text
        assert health.checks()["redis"] == bool(authority)


def test_the_settings_give_every_client_the_same_address(archive, certificates):
    archive.environment |= {"REDIS_URL": "rediss://localhost:1/0", "GLEANERY_CA_FILE": certificates.authority}
    wanted = services.redis_url("rediss://localhost:1/0", certificates.authority)
    assert archive.evaluate("[settings.REDIS_URL, settings.CELERY_BROKER_URL]") == [wanted, wanted]


def test_a_misspelling_does_not_switch_the_check_off(monkeypatch):
    with pytest.raises(SetupError, match="REDIS_URL"):
        services.redis_url("rediss://localhost?ssl_cert_reqs=require", "")
    monkeypatch.setenv("GLEANERY_CA_FILE", __file__)
    with pytest.raises(ValueError, match=r"GLEANERY_CA_FILE.*no certificate"):
        Guard.from_environment()
