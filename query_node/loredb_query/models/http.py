"""Calling a model's API. This is the one place that sends, retries and bounds such a request."""

import os
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from time import monotonic
from typing import NamedTuple

import httpx
import orjson

from loredb.model.limits import MIB
from loredb.runtime.network import is_this_machine

ATTEMPTS = 4
FIRST_WAIT_S = 0.5
CONNECT_S = 10.0
MAX_REPLY_BYTES = 32 * MIB
_TURNED_AWAY = {408, 409, 429, 503, 529}  # the last is Anthropic's "overloaded"
_BROKE_OFF = {500, 502, 504}


class Provider(NamedTuple):
    """A vendor's API: its usual address, and the environment variable that holds its key."""

    url: str
    key_variable: str

    def key(self, given: str, given_url: str) -> str:
        """Choose the key to send. A vendor's own key goes to that vendor alone."""
        if given or given_url:
            return given.strip()
        return os.environ.get(self.key_variable, "").strip()


OPENAI = Provider("https://api.openai.com/v1", "OPENAI_API_KEY")
OLLAMA = Provider("http://127.0.0.1:11434/v1", "")


def bearer(key: str) -> dict[str, str]:
    """Give the headers that send a key as a bearer token. Without a key there are none."""
    return {"Authorization": f"Bearer {key}"} if key else {}


class Retry(Enum):
    """When a request that failed may be sent again."""

    NEVER = auto()  # someone is waiting, and has another way
    IF_NOT_BEGUN = auto()  # doing it twice would pass a spending cap
    IF_IT_MAY_PASS = auto()


class ApiError(Exception):
    """A call that failed.

    Its message says nothing of the text or the key, so it can be logged. Its body may.
    """

    def __init__(self, message: str, status: int = 0, body: bytes = b"") -> None:
        super().__init__(message)
        self.status = status
        self.body = body
        self.is_not_begun = status in _TURNED_AWAY
        self.may_pass = self.is_not_begun or status in _BROKE_OFF
        self.retry_after_s: float | None = None

    def allows(self, retry: Retry) -> bool:
        """Say whether the request may be sent again."""
        if retry is Retry.IF_NOT_BEGUN:
            return self.is_not_begun
        return retry is Retry.IF_IT_MAY_PASS and self.may_pass


class Api:
    """One endpoint. It follows no redirect, which would take the key to another host."""

    def __init__(self, base_url: str, route: str, headers: Mapping[str, str]) -> None:
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise ApiError("cannot be called, as its key is not one line of ASCII")
        try:
            base = httpx.URL(base_url)
            self._url = base.copy_with(path=f"{base.path.rstrip('/')}/{route}")
            # Given a transport, httpx leaves out the proxies that the environment names.
            direct = httpx.HTTPTransport() if is_this_machine(base.host) else None
            self._client = httpx.Client(
                headers={"Content-Type": "application/json", **headers}, transport=direct
            )
        except (httpx.InvalidURL, ImportError, OSError, ValueError) as error:
            cause = type(error).__name__  # its message may quote a proxy's password
            raise ApiError(f"has an unusable address, proxy or authority ({cause})") from None

    def post(self, body: object, within_s: float, retry: Retry) -> bytes:
        """Send a JSON body and give the reply's. All attempts together have `within_s`."""
        content = orjson.dumps(body)
        give_up = monotonic() + within_s
        for attempt in range(ATTEMPTS - 1):
            try:
                return self._post_once(content, give_up)
            except ApiError as error:
                wait_s = error.retry_after_s
                if wait_s is None:
                    wait_s = FIRST_WAIT_S * 2**attempt * random.uniform(0.75, 1)
                if not error.allows(retry) or monotonic() + wait_s >= give_up:
                    raise
            time.sleep(wait_s)
        return self._post_once(content, give_up)

    def _post_once(self, content: bytes, give_up: float) -> bytes:
        left_s = max(give_up - monotonic(), 0.001)
        timeout = httpx.Timeout(left_s, connect=min(left_s, CONNECT_S))
        try:
            with self._client.stream("POST", self._url, content=content, timeout=timeout) as reply:
                body = _read(reply, give_up)
        except httpx.HTTPError as error:
            failure = ApiError(f"did not answer: {error or type(error).__name__}")
            failure.is_not_begun = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            failure.may_pass = True
            raise failure from None
        if not reply.is_success:
            failure = ApiError(f"answered {reply.status_code}", reply.status_code, body)
            failure.retry_after_s = _seconds_until(reply.headers.get("Retry-After", ""))
            raise failure
        return body


def _read(reply: httpx.Response, give_up: float) -> bytes:
    """Read a reply's body, within a limit on its size and on the time that all of it takes."""
    body = bytearray()
    for chunk in reply.iter_bytes():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise ApiError(f"answered with more than {MAX_REPLY_BYTES} bytes")
        if monotonic() > give_up:
            raise httpx.ReadTimeout("timed out")
    return bytes(body)


def _seconds_until(retry_after: str) -> float | None:
    """Read a Retry-After header, which holds either seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None
