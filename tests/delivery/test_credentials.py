import base64
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

import pytest

from evreport import InputError, OutsideError

SECRET = "s3cret~&=value"


@pytest.fixture
def endpoint(project, server, tls_for, monkeypatch):
    """A token endpoint over HTTPS. `answers` holds its next statuses and bodies, before it gives the token."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            http.forms.append(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))
            status, body = http.answers.pop(0) if http.answers else (200, {"access_token": server.token})
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.forms, http.answers = [], []
        http.socket = tls_for().wrap_socket(http.socket, server_side=True)
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        oauth = {"token_url": f"https://127.0.0.1:{http.server_port}/token", "client_id": "app", "scope": "mail send"}
        project.set(email={"password_file": None, "oauth": oauth})
        monkeypatch.setenv("EVREPORT_OAUTH_SECRET", SECRET)
        yield http
        http.shutdown()


@pytest.mark.parametrize("length", [20, 600])
def test_the_client_credentials_grant(project, server, endpoint, length):
    server.token = "t" * length
    endpoint.answers.append((503, {}))
    project.run(1)
    form = {"grant_type": "client_credentials", "client_id": "app", "client_secret": SECRET, "scope": "mail send"}
    assert (endpoint.forms, server.logins, len(server.received)) == ([form, form], ["XOAUTH2"], 1)


@pytest.mark.parametrize("status", [401, 307])
def test_a_refused_grant_is_not_repeated_and_shows_no_secret(project, endpoint, status):
    endpoint.answers.append((status, {"error": "invalid_client", "error_description": f"Bad secret {SECRET}"}))
    with pytest.raises(OutsideError, match=rf"{status} invalid_client Bad secret \*\*\*"):
        project.run(1)
    assert len(endpoint.forms) == 1


def test_a_refused_token_is_not_shown(project, server, endpoint):
    endpoint.answers.append((200, {"access_token": "expired-token"}))
    with pytest.raises(OutsideError, match=r"535 5\.7\.8 Refused \*\*\*"):
        project.run(1)
    stored = b"".join(project.snapshot().values())
    assert base64.b64encode(b"user=reviews@example")[:24] not in stored


def test_a_token_from_a_command(project, server):
    project.set(email={"oauth": {"command": [sys.executable, "-c", "raise SystemExit('leaked')"]}})
    with pytest.raises(OutsideError, match="exited with 1") as failure:
        project.run(1)
    assert "leaked" not in str(failure.value)
    project.set(email={"oauth": {"command": [sys.executable, "-c", "print('token-1')"]}})
    project.run(1)
    assert (server.logins, len(server.received)) == (["XOAUTH2"], 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"email": {"password": "hunter2"}}, "email.password would keep a secret"),
        ({"email": {"password_env": "hunter2"}}, "email.password_env: this takes the name"),
        ({"email": {"host": "smtp://me:hunter2@127.0.0.1"}}, "email.host: give the server's name alone"),
        ({"email": {"oauth": {"client_secret": "hunter2"}}}, "client_secret would keep a secret"),
        ({"email": {"oauth": {"token_url": "http://login.invalid/", "client_id": "a"}}}, "give an https://"),
        ({"email": {"oauth": {"client_id": "a"}}}, "either token_url and client_id, or command"),
        ({"email": {"security": "none", "user": "me"}}, "would expose the login"),
        ({"email": {"cc": ["a@example.com", "b@example,com"]}}, "email.cc: 'b@example,com' is not a mail address"),
        ({"email": {"to": "a@example.com, b@example.com"}}, "several as a list"),
        ({"email": {"from": "a@example.com\nBcc: b@example.com"}}, "email.from: "),
        ({"email": {"to": []}}, "names no recipient"),
        ({"email": {"repy_to": "a@example.com"}}, "Did you mean 'reply_to'"),
        ({"schedule": {"timezone": "Europe/Berln"}}, "Did you mean 'Europe/Berlin'"),
        ({"schedule": {"start": "2025-13"}}, "schedule.start: '2025-13' does not name a month"),
    ],
)
def test_a_slip_in_the_settings_is_named_with_its_place(project, changes, message):
    project.set(**changes)
    with pytest.raises(InputError) as refusal:
        project.run(1)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)
