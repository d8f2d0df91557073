"""Passwords, OAuth tokens and trusted certificates. No message made here holds a secret."""

import json
import os
import re
import ssl
import subprocess
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote_plus, urlencode, urlsplit

from evreport.errors import InputError, OutsideError
from evreport.settings.delivery import LOOPBACK, EmailSettings, OAuthSettings

_LONGEST_ANSWER = 100_000


class TemporaryError(OutsideError):
    """Worth another try in the same run."""


def printable(answer: bytes | str, secrets: Iterable[str]) -> str:
    """A server's words on one line, without any secret that it echoed."""
    text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***")
    return "".join(filter(str.isprintable, " ".join(text.split())))[:400].rstrip(".")


def tls_context(email: EmailSettings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if email.ca_file:
        try:
            context.load_verify_locations(email.ca_file)
        except OSError as error:
            raise InputError(
                f"Cannot use email.ca_file, {email.ca_file}: {error.strerror}. Name a PEM file of certificates."
            ) from None
    return context


def secret_for(email: EmailSettings, context: ssl.SSLContext) -> str:
    """The access token, where OAuth is set; else the password."""
    if email.oauth is None:
        return _read_secret(email.password_file, email.password_env, "email.password")
    if email.oauth.command:
        token = _token_from_command(email.oauth.command, email.timeout)
    else:
        token = _token_from_grant(email.oauth, context, email.timeout)
    if not re.fullmatch(r"[!-~]+", token):
        raise OutsideError("What [email.oauth] gave is not a token. A command must print the access token alone.")
    return token


def _read_secret(file: Path | None, variable: str, key: str) -> str:
    try:
        secret = file.read_text(encoding="utf-8-sig").rstrip("\r\n") if file else os.environ.get(variable, "")
    except OSError as error:
        # The path is left out: people paste the secret itself there.
        raise InputError(f"Cannot read the file that {key}_file names: {error.strerror}. Check its path.") from None
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    if not secret:
        where = f"{file} is empty" if file else f"{variable} is not set"
        raise InputError(f"{where}. Put the secret there, or name a file that holds it with {key}_file.")
    return secret


def _token_from_command(command: tuple[str, ...], timeout: float) -> str:
    called = f"The program of email.oauth.command, {Path(command[0].split(' ')[0]).name},"
    try:
        # What it says on standard error is not passed on, since that may hold a secret.
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise TemporaryError(f"{called} gave no token in {timeout:g} seconds.") from None
    except OSError as error:
        raise InputError(
            f'{called} cannot be started: {error.strerror}. Write it like ["/path/to/program", "argument"].'
        ) from None
    if done.returncode:
        raise OutsideError(f"{called} exited with {done.returncode}. Run it yourself to see why.")
    return done.stdout.decode(errors="replace").strip()


def _token_from_grant(oauth: OAuthSettings, context: ssl.SSLContext, timeout: float) -> str:
    """RFC 6749, section 4.4."""
    from http.client import HTTPException
    from urllib import request

    assert oauth.token_url
    secret = _read_secret(oauth.client_secret_file, oauth.client_secret_env, "email.oauth.client_secret")
    form = {"grant_type": "client_credentials", "client_id": oauth.client_id, "client_secret": secret}
    body = urlencode(form | ({"scope": oauth.scope} if oauth.scope else {})).encode()
    host = urlsplit(oauth.token_url).hostname
    # Built by hand, so that it follows no redirect.
    opener = request.OpenerDirector()
    proxies = request.ProxyHandler({} if host in LOOPBACK else None)
    for handler in (proxies, request.HTTPHandler(), request.HTTPSHandler(context=context)):
        opener.add_handler(handler)
    try:
        with opener.open(oauth.token_url, body, timeout) as response:
            status, content = response.status, response.read(_LONGEST_ANSWER)
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise untrusted(host, cause) from None
        raise TemporaryError(f"Cannot reach {host} for a token: {printable(str(cause), [secret])}.") from None
    try:
        answer = dict(json.loads(content))
    except (ValueError, TypeError):
        answer = {}
    if status == 200 and isinstance(token := answer.get("access_token"), str):
        return token
    words = " ".join(str(each) for each in (status, answer.get("error"), answer.get("error_description")) if each)
    said = f"{host} gave no token: {printable(words, [secret, quote_plus(secret)])}."
    if status == 429 or status >= 500:
        raise TemporaryError(said)
    raise OutsideError(f"{said} Check [email.oauth], and whether the client secret has expired.")


def untrusted(host: str | None, error: ssl.SSLCertVerificationError) -> OutsideError:
    return OutsideError(
        f"The certificate of {host} does not verify ({error.verify_message.rstrip('.')}), so nothing was sent to it. "
        "Check the name; for a private certificate authority, set email.ca_file."
    )
