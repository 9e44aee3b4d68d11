"""A token, and its line in a token file.

    SECRET [admin | NAMESPACE [ro|rw|admin]] [name=USER] [expires=TIME] [grant=NAMESPACE:SCOPE]...

Only a secret's SHA-256 is kept. Secrets are meant to be random, so there is no salt to add.
"""

import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from time import time

from loredb.model import limits
from loredb.model.access import Caller, Grant
from loredb.model.errors import LoreError, StartupError, invalid
from loredb.model.expiry import parse_expiry
from loredb.runtime.files import read_setting_file
from loredb.runtime.syncing import sync_descriptor, sync_path

HASHED = "sha256$"
ID_DIGITS = 12
_OPTION = re.compile(r"(name|expires|grant)=(.*)")


def digest_of(secret: str) -> str:
    """Give what is kept of a secret: its SHA-256, in hex."""
    return sha256(secret.encode(errors="surrogateescape")).hexdigest()


@dataclass(frozen=True)
class Token:
    """What a secret allows. Making one checks its fields."""

    digest: str
    grants: tuple[Grant, ...] = ()  # none means admin
    name: str = ""
    expires_at: int = 0  # zero is never

    def __post_init__(self) -> None:
        if len(self.grants) > limits.MAX_GRANTS:
            raise invalid("grants", f"may be at most {limits.MAX_GRANTS}")
        for grant in self.grants:
            _check_word("namespace", grant.namespace)
        if self.name:
            _check_word("name", self.name)
        if not 0 <= self.expires_at <= limits.MAX_TIME:
            raise invalid("expires_at", "must be a time from 1970 to 9999")

    @property
    def id(self) -> str:
        return self.digest[:ID_DIGITS]

    @property
    def has_expired(self) -> bool:
        return 0 < self.expires_at <= time() * 1000

    @cached_property
    def caller(self) -> Caller:
        return Caller(self.name or self.id, admin=not self.grants, grants=self.grants)

    def line(self) -> str:
        """Write the token as a line of a token file, with its secret hashed."""
        options = [f"grant={grant.namespace}:{scope_name(grant)}" for grant in self.grants[1:]]
        if self.name:
            options.append(f"name={self.name}")
        if self.expires_at:
            expiry = datetime.fromtimestamp(self.expires_at / 1000, UTC)
            options.append(f"expires={expiry.isoformat(timespec='milliseconds')}")
        fields = [HASHED + self.digest]
        if self.grants:
            fields += [self.grants[0].namespace, scope_name(self.grants[0])]
        elif options:  # or the first of them would be read as a namespace
            fields.append("admin")
        return " ".join(fields + options)


def parse_secret(field: str) -> str:
    """Give the digest of a secret that is written in plain or already hashed."""
    if not field.startswith(HASHED):
        return digest_of(field)
    if not re.fullmatch("[0-9a-fA-F]{64}", field.removeprefix(HASHED)):
        raise invalid("secret", f"{HASHED} must be followed by 64 hex digits")
    return field.removeprefix(HASHED).lower()


def parse_line(line: str) -> Token:
    """Read one line of a token file."""
    secret, *fields = re.split("[ \t]+", line)
    if not secret.isprintable():  # such as a no-break space, which would leave an admin token
        raise invalid("secret", "holds an invisible character; separate fields by spaces or tabs")
    options = []  # from the last to the first
    while len(fields) > 1 and (option := _OPTION.fullmatch(fields[-1])):
        options.append(option.groups())
        fields.pop()
    grants = _first_grant(fields)

    name = ""
    expires_at = 0
    for key, value in reversed(options):
        if key == "name":
            name = value
        elif key == "expires":
            expires_at = parse_expiry(value)
        elif grants:  # an admin token needs no further grant
            namespace, _, scope = value.rpartition(":")
            grants.append(_grant(namespace, scope))
    return Token(parse_secret(secret), tuple(grants), name, expires_at)


def _first_grant(fields: list[str]) -> list[Grant]:
    """Read what stands between a line's secret and its options: one grant, or none for an admin."""
    if any(map(_OPTION.fullmatch, fields)):
        raise invalid("scope", "name=, expires= and grant= go after `admin` or the namespace")
    match fields:
        case [] | ["admin"] | [_, "admin"]:
            return []
        case [namespace]:
            return [Grant(namespace, writable=True)]
        case [namespace, scope]:
            return [_grant(namespace, scope)]
        case _:
            raise invalid("scope", "only name=, expires= and grant= may follow it; no comments")


def read_token_file(path: Path) -> dict[str, Token]:
    """Give a file's tokens by id, in its order. No error quotes a line, which may hold a secret."""
    tokens = {}
    lines = read_setting_file(path, "--auth-token-file").split("\n")
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        try:
            token = parse_line(line)
        except LoreError as error:
            raise StartupError(f"--auth-token-file {path}, line {number}: {error}") from None
        tokens[token.id] = token
    return tokens


def write_token_file(path: Path, tokens: Iterable[Token]) -> None:
    """Replace a token file atomically and durably. If it is a link, its target is replaced."""
    path = path.resolve()
    descriptor, unfinished = tempfile.mkstemp(dir=path.parent)  # mode 0600
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.writelines(f"{token.line()}\n" for token in tokens)
            file.flush()
            sync_descriptor(descriptor)
        Path(unfinished).replace(path)
        sync_path(path.parent)
    finally:
        Path(unfinished).unlink(missing_ok=True)


def _grant(namespace: str, scope: str) -> Grant:
    if scope not in ("ro", "rw"):
        raise invalid("scope", "must be ro, rw or admin")
    return Grant(namespace, writable=scope == "rw")


def scope_name(grant: Grant) -> str:
    """Give a grant's scope as a token file writes it."""
    return "rw" if grant.writable else "ro"


def _check_word(field: str, text: str) -> None:
    """Refuse a name that could not stand as one field of a line."""
    most = limits.MAX_NAME_BYTES
    if not text.isprintable() or " " in text or not 0 < len(text.encode()) <= most:
        raise invalid(field, f"must be 1 to {most} bytes, with no white space or control character")
