import base64
import email
import email.policy
import json
import random
import socket
import ssl
from datetime import UTC, datetime

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from evreport.delivery import run_review

USER, PASSWORD = "reviews@example.com", "pässword 9!"


class MailServer:
    """A real SMTP server on loopback, which records what it is told and answers as a test asks."""

    def __init__(self):
        self.received, self.offered, self.logins = [], [], []
        self.replies = {}
        """By recipient, or "DATA": the next answers. "drop" keeps the message and hangs up."""
        self.token = "token-1"

    def to(self, recipient):
        return [message for envelope, message in self.received if recipient in envelope.rcpt_tos]

    def _next(self, key):
        return self.replies[key].pop(0) if self.replies.get(key) else "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.offered.append(address)
        if (reply := self._next(address)).startswith("250"):
            envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server, session, envelope):
        reply = self._next("DATA")
        if reply in ("250 OK", "drop"):
            self.received.append((envelope, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        if reply == "drop":
            server.transport.abort()
        return reply

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append(mechanism)
        return AuthResult(success=(given.login, given.password) == (USER.encode(), PASSWORD.encode()), handled=False)

    async def auth_XOAUTH2(self, server, words):
        self.logins.append("XOAUTH2")
        given = base64.b64decode(words[1]) if words[1:] else await server.challenge_auth("")
        if given == f"user={USER}\x01auth=Bearer {self.token}\x01\x01".encode():
            return AuthResult(success=True)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False, message=f"535 5.7.8 Refused {base64.b64encode(given).decode()}")


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def tls_for(authority):
    def context(name="127.0.0.1"):
        made = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(made)
        return made

    return context


@pytest.fixture
def start_server(tls_for):
    """Gives a server, whose `port` is set."""
    running = []

    def start(security="starttls", name="127.0.0.1", **options):
        handler = MailServer()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            handler.port = probe.getsockname()[1]
        tls = {"starttls": {"tls_context": tls_for(name)}, "tls": {"ssl_context": tls_for(name)}, "none": {}}[security]
        controller = Controller(
            handler,
            hostname="127.0.0.1",
            port=handler.port,
            server_hostname="mail.test",
            authenticator=handler.authenticate,
            auth_require_tls=security == "starttls",
            **tls,
            **options,
        )
        controller.start()
        running.append(controller)
        return handler

    yield start
    for controller in running:
        controller.stop()


@pytest.fixture
def server(start_server, project):
    """With STARTTLS and a login, and named in the project's settings."""
    started = start_server(auth_required=True)
    project.use(started)
    return started


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items() if each is not None) + "}"
    return json.dumps(value, ensure_ascii=False)


class Project:
    """A folder with a review.toml, and 200 rows for each month of 2025."""

    password = PASSWORD

    def __init__(self, folder, authority):
        folder.mkdir()
        self.folder, self.file, self.archive = folder, folder / "review.toml", folder / "reviews"
        authority.cert_pem.write_to_path(folder / "ca.pem")
        (folder / "password").write_text(PASSWORD + "\n", encoding="utf-8")
        self.write_rows(range(1, 13))
        self.settings = {}
        self.set(
            title="Churn",
            data={"source": "scores.csv", "score": "p", "truth": "y", "date": "day"},
            email={"from": USER, "to": ["ann@example.com"], "owner": "owner@example.com", "retry_wait": 0},
        )

    def set(self, **changes):
        for key, value in changes.items():
            self.settings[key] = {**(self.settings.get(key) or {}), **value} if isinstance(value, dict) else value
        lines = [f"{key} = {_toml(value)}" for key, value in self.settings.items() if value is not None]
        self.file.write_text("\n".join(lines), encoding="utf-8")

    def use(self, server, **more):
        self.set(email={"host": "127.0.0.1", "port": server.port, "ca_file": "ca.pem", "password_file": "password"})
        self.set(email=more)

    def write_rows(self, months, name="scores.csv", seed=0, reverse=False, days=28):
        lines = ["day,p,y"]
        for month in months:
            draw = random.Random(100 * seed + month)
            for row in range(200):
                p = round(draw.random(), 4)
                lines.append(f"2025-{month:02}-{row % days + 1:02},{p},{int((draw.random() < p) != reverse)}")
        (self.folder / name).write_text("\n".join(lines) + "\n")

    def run(self, after, **options):
        """On the second day after this month of 2025."""
        return run_review(self.file, now=datetime(2025 + after // 12, after % 12 + 1, 2, tzinfo=UTC), **options)

    def revisions(self):
        return sorted(path.relative_to(self.archive).as_posix() for path in self.archive.glob("20*/*"))

    def document(self, place):
        return json.loads((self.archive / place / "review.json").read_bytes())

    def snapshot(self):
        """All but archive.json, which notes the state of the source whenever that is read."""
        files = (path for path in self.archive.rglob("*") if path.is_file() and path.name != "archive.json")
        return {path: path.read_bytes() for path in files}


@pytest.fixture
def project(tmp_path, authority, request, monkeypatch):
    """Layout and drawing take most of a run, so they are stood in for unless a test also asks for `real_pdf`."""
    if "real_pdf" not in request.fixturenames:
        monkeypatch.setattr("evreport.api.reports.render_pdf", lambda html, *_: b"%PDF-" + html[-2000:].encode())
        monkeypatch.setattr("evreport.delivery.review_mail.chart_png", lambda *_: b"\x89PNG")
    return Project(tmp_path / "model risk", authority)


@pytest.fixture
def real_pdf():
    """See `project`."""
