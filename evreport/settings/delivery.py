"""[schedule] and [email]: when reviews are made, and who gets them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_validator

from evreport.errors import suggestion
from evreport.periods import Every, Period
from evreport.settings.base import FilePath, Names, Section

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_MAILBOX = rf"{_ATOM}(\.{_ATOM})*@(localhost|{_LABEL}(\.{_LABEL})+)"


@dataclass(frozen=True)
class Address:
    mailbox: str
    """In ASCII, as a server takes it."""
    name: str = ""


def address(written: Any) -> Address:
    """From `ada@example.com` or `Model Risk <risk@example.com>`."""
    text = written.strip() if isinstance(written, str) and len(written) <= 320 else ""
    named = re.fullmatch(r"([^<>@]*)<([^<>]*)>", text)
    name, mailbox = named.groups() if named else ("", text)
    local, _, domain = mailbox.strip().rpartition("@")
    if not domain.isascii():
        import idna

        # Python's own codec would send straße.de to strasse.de. A domain that stays as it is fails below.
        with suppress(idna.IDNAError):
            domain = idna.encode(domain, uts46=True).decode()
    mailbox = f"{local}@{domain.lower()}"
    if not (text.isprintable() and re.fullmatch(_MAILBOX, mailbox)):
        raise ValueError(
            f"{written!r} is not a mail address. Write one like risk@example.com or Model Risk <risk@example.com>, "
            'and several as a list: ["a@example.com", "b@example.com"].'
        )
    return Address(mailbox, name.strip().strip('"'))


def _addresses(written: Any) -> tuple[Address, ...]:
    return tuple(map(address, written if isinstance(written, list | tuple) else [written]))


Addresses = Annotated[tuple[Address, ...], PlainValidator(_addresses)]


class ScheduleSettings(Section):
    every: Every = Field("month", description="length of a period")
    timezone: str = Field("UTC", description="time zone in which periods begin and end")
    lag_days: int = Field(0, ge=0, le=3660, description="days to wait after a period ends, for outcomes to mature")
    recheck_days: int = Field(
        7, ge=0, le=3660, description="how long after its review a period is looked at again if its source changes"
    )
    start: str | None = Field(None, description="first period to review (default: that of the first run)")
    skip: Names = Field((), description="periods not to review; in a daily review, also days of the week")
    history: int = Field(36, ge=0, description="how many earlier periods a review shows and is compared with")
    archive: FilePath = Field(Path("reviews"), description="folder that keeps every review")
    archive_url: str | None = Field(None, description="where readers find the archive, if not by its path")

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, timezone: str) -> str:
        import zoneinfo

        try:
            zoneinfo.ZoneInfo(timezone)
        except (KeyError, ValueError, OSError):
            hint = suggestion(timezone, zoneinfo.available_timezones()) or " Write it like Europe/Berlin."
            raise ValueError(f"{timezone!r} is not a time zone.{hint}") from None
        return timezone

    @field_validator("start", mode="before")
    @classmethod
    def _names_a_period(cls, start: Any, info: ValidationInfo) -> str:
        return Period.parse(str(start), info.data.get("every", "month")).label

    @field_validator("skip")
    @classmethod
    def _name_periods(cls, skip: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        every = info.data.get("every", "month")
        if {each.capitalize() for each in skip} >= set(WEEKDAYS):
            raise ValueError("it names every day of the week, so nothing would be reviewed. Take one out.")
        return tuple(
            each.capitalize() if every == "day" and each.capitalize() in WEEKDAYS else Period.parse(each, every).label
            for each in skip
        )


def _refuse_secret(values: Any, table: str, key: str) -> Any:
    if isinstance(values, dict) and key in values:
        raise ValueError(
            f"{table}.{key} would keep a secret in the settings. Take it out, and name a file that holds it with "
            f"{key}_file, or an environment variable with {key}_env."
        )
    return values


def _variable(name: Any) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Z_][A-Z0-9_]*", name)):
        raise ValueError("this takes the name of an environment variable, in capitals, and not the secret itself.")
    return name


Variable = Annotated[str, PlainValidator(_variable)]


class OAuthSettings(Section):
    """[email.oauth]: where the token for XOAUTH2 comes from."""

    token_url: str | None = Field(None, description="endpoint of the client-credentials grant")
    client_id: str | None = Field(None, description="the application's id")
    scope: str | None = Field(None, description="scope to ask for")
    client_secret_env: Variable = Field("EVREPORT_OAUTH_SECRET", description="variable that holds the client secret")
    client_secret_file: FilePath | None = Field(None, description="file that holds it instead")
    command: Names = Field((), description="program and arguments that print a token, in place of the grant")

    @model_validator(mode="before")
    @classmethod
    def _holds_no_secret(cls, values: Any) -> Any:
        return _refuse_secret(values, "email.oauth", "client_secret")

    @field_validator("token_url")
    @classmethod
    def _is_private(cls, url: str) -> str:
        parts = urlsplit(url)
        encrypted = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
        if not (encrypted and parts.hostname and parts.port != 0 and re.fullmatch(r"[!-?A-~]+", url)):
            raise ValueError("the client secret goes there, so give an https:// address, with no space or password.")
        return url

    @field_validator("command")
    @classmethod
    def _program_beside_the_file(cls, command: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if info.context and command and Path(command[0]).name != command[0]:
            return (str(info.context["folder"] / Path(command[0]).expanduser()), *command[1:])
        return command

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.command) == bool(self.token_url) or bool(self.token_url) != bool(self.client_id):
            raise ValueError("[email.oauth] needs either token_url and client_id, or command. Give one of the two.")
        return self


class EmailSettings(Section):
    sender: Annotated[Address, PlainValidator(address)] = Field(alias="from", description="the sender")
    to: Addresses = Field((), description="recipients")
    cc: Addresses = Field((), description="recipients of a copy")
    bcc: Addresses = Field((), description="recipients whom the others do not see")
    alert: Addresses = Field((), description="further recipients of a copy, on amber or red only")
    reply_to: Addresses = Field((), description="where replies go")
    owner: Addresses = Field((), description="who is told when a review cannot be made (default: the sender)")
    host: str | None = Field(None, description="the SMTP server; with none, messages go to an outbox folder")
    port: int | None = Field(None, gt=0, lt=65536, description="default: 587, or 465 with tls, or 25 with none")
    security: Literal["starttls", "tls", "none"] | None = Field(None, description="default: starttls; tls on port 465")
    ca_file: FilePath | None = Field(None, description="PEM file of a private certificate authority to trust too")
    user: str | None = Field(None, description="name to log in with (default, given a password or oauth: the sender)")
    password_env: Variable = Field("EVREPORT_SMTP_PASSWORD", description="variable that holds the password")
    password_file: FilePath | None = Field(None, description="file that holds it instead")
    oauth: OAuthSettings | None = None
    timeout: float = Field(60, gt=0, le=3600, description="seconds to wait for a reply")
    retries: int = Field(2, ge=0, le=6, description="further tries in one run after a temporary failure")
    retry_wait: float = Field(2, ge=0, le=600, description="seconds before the first; each wait is four times the last")

    @model_validator(mode="before")
    @classmethod
    def _holds_no_secret(cls, values: Any) -> Any:
        return _refuse_secret(values, "email", "password")

    @field_validator("host")
    @classmethod
    def _is_a_name(cls, host: str) -> str:
        if not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*", host):
            raise ValueError("give the server's name alone, like smtp.example.com. The port has a key of its own.")
        return host

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if not (self.to or self.cc or self.bcc or self.alert):
            raise ValueError("[email] names no recipient. Add email.to.")
        if self.security == "none" and self.login:
            raise ValueError('email.security is "none", which would expose the login. Use "starttls" or "tls".')
        return self

    @property
    def login(self) -> str | None:
        """The name to log in with; None where no credentials are set."""
        has_credentials = self.oauth or self.password_file or "password_env" in self.model_fields_set
        return self.user or (self.sender.mailbox if has_credentials else None)

    @property
    def encryption(self) -> str:
        return self.security or ("tls" if self.port == 465 else "starttls")

    @property
    def server_port(self) -> int:
        return self.port or {"starttls": 587, "tls": 465, "none": 25}[self.encryption]
