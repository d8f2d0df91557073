import socket

import pytest

from evreport import InputError, OutsideError
from evreport.delivery.checkup import diagnose_review

ANN, BOB, CY = (f"{name}@example.com" for name in ("ann", "bob", "cy"))


def test_sent_failed_and_retried(project, server, cli):
    project.set(email={"to": [ANN, BOB, CY]})
    server.replies = {BOB: ["550 5.1.1 No such user"], CY: ["451 4.3.0 Later"] * 3}
    code, _, err = cli("run", project.file, "--period", "2025-01")
    assert (code, server.offered) == (3, [ANN, BOB, CY, CY, CY])
    assert f"refused for good for {BOB}: 550 5.1.1 No such user" in err
    states = [line.split()[:2] for line in cli("history", project.file)[1].splitlines()[-3:]]
    assert states == [["sent", ANN], ["failed", BOB], ["waiting", CY]]
    project.run(1)
    assert (server.offered[5:], [len(server.to(each)) for each in (ANN, BOB, CY)]) == ([CY], [1, 0, 1])


def test_waits_grow(project, server, monkeypatch):
    waits = []
    monkeypatch.setattr("evreport.delivery.dispatch.time.sleep", waits.append)
    project.set(email={"retry_wait": 2})
    server.replies["DATA"] = ["451 Later", "421 Closing"]
    project.run(1)
    assert (waits, len(server.received)) == ([2, 8], 1)


def test_a_cut_off_send_is_repeated_with_the_same_id(project, server, cli):
    server.replies["DATA"] = ["drop"]
    project.run(1)
    first, second = server.to(ANN)
    assert first["Message-ID"] == second["Message-ID"]
    assert f"repeated after a cut-off as {first['Message-ID']}" in cli("history", project.file)[1]


def test_a_waiting_message_follows_the_recipients_in_the_settings(project, server):
    server.replies[ANN] = ["451 Later"] * 3
    with pytest.raises(OutsideError):
        project.run(1)
    project.set(email={"to": BOB})
    project.run(1)
    assert (len(server.to(ANN)), len(server.to(BOB))) == (0, 1)


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize(("name", "ca_file"), [("127.0.0.1", None), ("other.test", "ca.pem")])
def test_a_certificate_that_does_not_verify_gets_no_credential(project, start_server, security, name, ca_file):
    server = start_server(security, name)
    project.use(server, security=security, ca_file=ca_file)
    with pytest.raises(OutsideError, match="does not verify"):
        project.run(1)
    assert server.logins == server.offered == []


def test_a_server_without_starttls_gets_no_credential(project, start_server):
    server = start_server("none")
    project.use(server)
    with pytest.raises(OutsideError, match="does not offer STARTTLS"):
        project.run(1)
    assert server.logins == server.offered == []
    project.set(email={"security": "none", "password_file": None})
    project.run(1)
    assert (server.logins, len(server.received)) == ([], 1)


def test_implicit_tls_with_login_and_a_password_from_the_environment(project, start_server, monkeypatch):
    server = start_server("tls", auth_exclude_mechanism=["PLAIN"])
    project.use(server, security="tls", password_file=None, user="reviews@example.com")
    monkeypatch.delenv("EVREPORT_SMTP_PASSWORD", raising=False)
    with pytest.raises(InputError, match="EVREPORT_SMTP_PASSWORD is not set"):
        project.run(1)
    monkeypatch.setenv("EVREPORT_SMTP_PASSWORD", project.password)
    project.run(1)
    assert (server.logins, len(server.received)) == (["LOGIN"], 1)


def test_a_refused_login_is_tried_once_and_loses_nothing(project, server):
    project.set(schedule={"start": "2025-01"})
    (project.folder / "password").write_text("wrong-secret")
    with pytest.raises(OutsideError, match=r"535 .*OAuth") as refusal:
        project.run(2)
    assert (len(server.logins), len(project.revisions())) == (1, 2)
    assert b"wrong-secret" not in b"".join([str(refusal.value).encode(), *project.snapshot().values()])
    (project.folder / "password").write_text(project.password, encoding="utf-8")
    project.run(2)
    assert len(server.to(ANN)) == 2


def test_a_server_that_needs_a_login_fails_no_recipient_for_good(project, server):
    project.set(email={"password_file": None})
    with pytest.raises(OutsideError, match="530"):
        project.run(1)
    project.use(server)
    project.run(1)
    assert len(server.to(ANN)) == 1


@pytest.mark.parametrize("announced", [True, False])
def test_a_pdf_too_large_once_encoded_is_left_out(project, start_server, monkeypatch, announced):
    monkeypatch.setattr("evreport.api.reports.render_pdf", lambda *_: bytes(3_000_000))
    server = start_server(data_size_limit=4_000_000 if announced else 0)
    server.replies["DATA"] = [] if announced else ["552 5.3.4 Message too big"]
    project.use(server, retries=0)
    project.run(1)
    (message,) = server.to(ANN)
    assert "application/pdf" not in [part.get_content_type() for part in message.walk()]
    for kind in ("plain", "html"):
        assert str(project.archive / "2025-01/r1/review.pdf") in message.get_body([kind]).get_content()


def test_a_silent_server_is_given_up_on(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        project.set(email={"host": "127.0.0.1", "port": silent.getsockname()[1], "timeout": 0.05})
        with pytest.raises(OutsideError, match="timed out"):
            project.run(1)


def test_the_checkup_logs_in_but_sends_and_records_nothing(project, server):
    assert [passed for _, passed, _ in diagnose_review(project.file)] == [True] * 4
    assert (server.logins, server.offered, project.archive.exists()) == (["PLAIN"], [], False)
    project.set(data={"score": "pp"}, schedule={"archive": "scores.csv/below"})
    (project.folder / "password").write_text("wrong")
    failed = [name for name, passed, _ in diagnose_review(project.file) if not passed]
    assert failed == ["source", "archive", "mail"]
