"""Talking to the mail server (RFC 5321), with TLS (RFC 3207), login (RFC 4954) and its size limit (RFC 1870)."""

import base64
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from evreport.delivery.credentials import TemporaryError, printable, secret_for, tls_context, untrusted
from evreport.errors import OutsideError
from evreport.settings.delivery import EmailSettings

# A command has at most 510 characters, some of which name the mechanism.
_LONGEST_INITIAL_RESPONSE = 497
_LOGIN_NEEDED = 530
# A server may scan a message before it answers, and giving up then makes a duplicate. RFC 5321 allows ten minutes.
_DATA_PATIENCE = 10
_OAUTH_HINT = "Microsoft 365 and Google may refuse passwords altogether: set [email.oauth] to log in with OAuth."


@dataclass(frozen=True)
class Reply:
    code: int
    text: str

    def __str__(self) -> str:
        return f"{self.code} {self.text}".strip()

    @property
    def is_positive(self) -> bool:
        return 200 <= self.code < 300

    @property
    def is_permanent(self) -> bool:
        """Some servers say "too many recipients" with 552, which RFC 5321 asks clients to take as temporary."""
        return 500 <= self.code < 600 and not self.text.startswith("5.5.3")

    @property
    def is_too_large(self) -> bool:
        return self.code == 552 or self.text.startswith(("5.3.4", "5.2.3"))


class _Utf8(str):
    """`SMTP.auth` encodes its answers as ASCII, though a password may be any UTF-8 (RFC 4616)."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode("utf-8", "surrogateescape")


class Server:
    """Its methods raise TemporaryError, or another of our errors where trying again at once would not help."""

    def __init__(self, email: EmailSettings) -> None:
        self._email, self.name = email, f"{email.host}:{email.server_port}"
        self._secrets: set[str] = set()
        self._smtp: smtplib.SMTP

    @cached_property
    def _context(self) -> ssl.SSLContext:
        return tls_context(self._email)

    @cached_property
    def _secret(self) -> str:
        return secret_for(self._email, self._context)

    @contextmanager
    def session(self) -> Iterator[None]:
        """Connected, encrypted and logged in, for one message."""
        with ExitStack() as cleanup:
            with self._explained():
                self._connect()
                cleanup.callback(self._smtp.close)
                self._smtp.ehlo_or_helo_if_needed()
                if self._email.encryption == "starttls":
                    self._start_tls()
                if self._email.login:
                    self._log_in(self._email.login)
            yield
            with suppress(OSError):
                self._smtp.quit()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ssl.SSLCertVerificationError as error:
            raise untrusted(self._email.host, error) from None
        except smtplib.SMTPResponseException as error:
            reply = self._reply((error.smtp_code, error.smtp_error))
            raise self._refusal(reply, "the session", "Ask its administrator why.") from None
        except OSError as error:
            cause = printable(error.strerror or str(error), self._secrets)
            raise TemporaryError(
                f"The connection to {self.name} failed: {cause}. If that lasts, check email.host, port and security."
            ) from None

    def _reply(self, answer: tuple[int, bytes | str]) -> Reply:
        return Reply(answer[0], printable(answer[1], self._secrets))

    def _refusal(self, reply: Reply, what: str, remedy: str) -> OutsideError:
        said = f"{self.name} refused {what}: {reply}."
        return OutsideError(f"{said} {remedy}") if reply.is_permanent else TemporaryError(said)

    def _connect(self) -> None:
        host, port, timeout = self._email.host or "", self._email.server_port, self._email.timeout
        if self._email.encryption == "tls":
            self._smtp = smtplib.SMTP_SSL(host, port, timeout=timeout, context=self._context)
        else:
            self._smtp = smtplib.SMTP(host, port, timeout=timeout)

    def _start_tls(self) -> None:
        if not self._smtp.has_extn("starttls"):
            raise OutsideError(
                f"{self.name} does not offer STARTTLS, so nothing was sent to it. Check email.port; for a relay that "
                'needs no login, on a network that you trust, set email.security = "none".'
            )
        self._smtp.starttls(context=self._context)
        self._smtp.ehlo_or_helo_if_needed()

    def _log_in(self, user: str) -> None:
        """With one mechanism, once: `SMTP.login` would try each in turn, which may lock the account."""
        offered = self._smtp.esmtp_features.get("auth", "").upper().split()
        usable = ("XOAUTH2",) if self._email.oauth else ("PLAIN", "LOGIN")
        mechanism = next((each for each in usable if each in offered), None)
        if mechanism is None:
            raise OutsideError(
                f"{self.name} does not offer login by {' or '.join(usable)}; it offers {', '.join(offered) or 'none'}. "
                + (_OAUTH_HINT if "XOAUTH2" in offered else "Check the credentials in [email], or take them out.")
            )
        responses = {
            "XOAUTH2": [f"user={user}\1auth=Bearer {self._secret}\1\1"],
            "PLAIN": [f"\0{user}\0{self._secret}"],
            "LOGIN": [user, self._secret],
        }
        answers = map(_Utf8, responses[mechanism])
        encoded = base64.b64encode(_Utf8(responses[mechanism][-1]).encode()).decode()
        self._secrets |= {self._secret, encoded}
        at_once = mechanism != "LOGIN" and len(encoded) <= _LONGEST_INITIAL_RESPONSE
        try:
            # A refused token is answered with one more challenge, which takes an empty line.
            self._smtp.auth(mechanism, lambda challenge=None: next(answers, ""), initial_response_ok=at_once)
        except smtplib.SMTPAuthenticationError as error:
            reply = self._reply((error.smtp_code, error.smtp_error))
            remedy = "Check that the OAuth application may send as this user." if self._email.oauth else _OAUTH_HINT
            raise self._refusal(reply, f"the login of {user}", f"Check email.user and its secret. {remedy}") from None

    def fits(self, message: bytes) -> bool:
        limit = self._smtp.esmtp_features.get("size", "")
        return not (limit.isdecimal() and 0 < int(limit) < len(message))

    def begin(self, message: bytes) -> Reply:
        """The reply is positive, or says that the message is too large."""
        sender = self._email.sender.mailbox
        with self._explained():
            reply = self._reply(self._smtp.mail(sender, [f"SIZE={len(message)}"] * self._smtp.has_extn("size")))
        if reply.is_positive or reply.is_too_large:
            return reply
        raise self._refusal(reply, f"mail from {sender}", "Check email.from, and whether the server needs a login.")

    def add_recipient(self, recipient: str) -> Reply:
        with self._explained():
            reply = self._reply(self._smtp.rcpt(recipient))
        if reply.code == _LOGIN_NEEDED:
            raise self._refusal(reply, "mail without a login", "Set email.user and its password, or [email.oauth].")
        return reply

    def hand_over(self, message: bytes) -> Reply:
        assert self._smtp.sock
        with self._explained():
            self._smtp.sock.settimeout(_DATA_PATIENCE * self._email.timeout)
            try:
                reply = self._reply(self._smtp.data(message))
            except smtplib.SMTPDataError as error:
                reply = self._reply((error.smtp_code, error.smtp_error))
                if reply.is_positive:
                    raise TemporaryError(f"{self.name} answered {reply} before it had the message.") from None
            self._smtp.sock.settimeout(self._email.timeout)
        return reply
