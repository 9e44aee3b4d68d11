"""The few calls that we make to etcd, through its JSON gateway.

Keys are relative to the configured prefix. After an error, a change may or may not have been made.
"""

import ssl
from base64 import b64decode, b64encode
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import httpx
import orjson

from loredb.cluster.config import EtcdConfig
from loredb.model.errors import Code, LoreError, StartupError
from loredb.runtime.renewal import Renewable

ANSWER_S = 1.0
_FAILURES = httpx.HTTPError, ssl.SSLError, ValueError


class Entry(NamedTuple):
    """A key's value, the revision that last changed it, and its lease or 0."""

    value: Any
    revision: int
    lease: int


@asynccontextmanager
async def open_etcd(config: EtcdConfig) -> AsyncIterator["Etcd"]:
    """Give a client of etcd while the block lasts. It connects at its first call."""
    async with aclosing(_Clients(config)) as clients:
        yield Etcd(config, clients)


class _Clients:
    """The HTTP client, which is replaced when the certificates are renewed."""

    def __init__(self, config: EtcdConfig) -> None:
        paths = config.etcd_tls_ca, config.etcd_tls_cert, config.etcd_tls_key
        self._tls = Renewable([path for path in paths if path], partial(_tls_context, config))
        self._used_tls: ssl.SSLContext | None = None
        self._open: list[httpx.AsyncClient] = []

    async def current(self) -> httpx.AsyncClient:
        tls = self._tls.current()
        if tls is not self._used_tls:
            self._used_tls = tls
            self._open.append(httpx.AsyncClient(verify=tls, trust_env=False, timeout=ANSWER_S))
            if len(self._open) > 2:  # the one just replaced may have calls under way
                await self._open.pop(0).aclose()
        return self._open[-1]

    async def aclose(self) -> None:
        for client in self._open:
            await client.aclose()


def _tls_context(config: EtcdConfig) -> ssl.SSLContext:
    try:
        tls = ssl.create_default_context(cafile=config.etcd_tls_ca)
        if config.etcd_tls_cert:
            tls.load_cert_chain(config.etcd_tls_cert, config.etcd_tls_key, password="")
    except OSError as error:
        raise StartupError(f"--etcd-tls-ca, -cert and -key must be PEM files: {error}") from error
    return tls


class Etcd:
    """A client whose values are JSON. A call that fails raises UNAVAILABLE."""

    def __init__(self, config: EtcdConfig, clients: _Clients) -> None:
        self._clients = clients
        self._prefix = config.etcd_prefix.rstrip("/") + "/"
        self._urls = [url.strip().rstrip("/") for url in config.etcd.split(",")]

    async def read(self, prefix: str) -> tuple[dict[str, Entry], int]:
        """Give everything under a prefix, and the revision that it is of."""
        reply = await self._post("kv/range", self._range(prefix))
        entries = dict(map(self._entry, reply.get("kvs", ())))
        return entries, int(reply["header"]["revision"])

    async def get(self, key: str) -> Entry:
        """Give one key's entry. An absent one has the value None, at revision 0."""
        reply = await self._post("kv/range", {"key": self._key(key)})
        if not reply.get("kvs"):
            return Entry(None, revision=0, lease=0)
        _, entry = self._entry(reply["kvs"][0])
        return entry

    async def change(
        self,
        unchanged: Mapping[str, int],
        values: Mapping[str, Any],
        leases: Mapping[str, int] = {},
    ) -> bool:
        """Put some values in one transaction, and say whether it was made.

        A value of None deletes its key. Nothing is changed unless each key of `unchanged` is at
        the revision given there, where 0 means absent.
        """
        compare = [
            {"key": self._key(key), "target": "MOD", "result": "EQUAL", "mod_revision": revision}
            for key, revision in unchanged.items()
        ]
        success = [self._step(key, value, leases.get(key, 0)) for key, value in values.items()]
        reply = await self._post("kv/txn", {"compare": compare, "success": success})
        return bool(reply.get("succeeded"))

    async def grant(self, ttl_s: int) -> int:
        """Take out a lease, and give its id."""
        reply = await self._post("lease/grant", {"TTL": ttl_s})
        return int(reply["ID"])

    async def renew(self, lease: int) -> bool:
        """Renew a lease, and say whether it had not yet expired."""
        reply = await self._post("lease/keepalive", {"ID": str(lease)})
        return int(reply.get("TTL", 0)) > 0

    async def revoke(self, lease: int) -> None:
        """End a lease, which deletes its keys."""
        await self._post("lease/revoke", {"ID": str(lease)})

    async def watch(self, prefix: str, after: int) -> AsyncGenerator[tuple[str, Entry], None]:
        """Yield each change under a prefix since a revision. A deletion has the value None.

        It ends if that revision has been compacted.
        """
        body = {"create_request": self._range(prefix) | {"start_revision": after + 1}}
        url = self._urls[0]
        timeout = httpx.Timeout(ANSWER_S, read=None)
        client = await self._clients.current()
        try:
            async with client.stream(
                "POST", f"{url}/v3/watch", json=body, timeout=timeout
            ) as reply:
                if not reply.is_success:
                    raise _refusal(reply.status_code, await reply.aread())
                async for line in reply.aiter_lines():
                    result = _answer_in(reply.status_code, line)
                    if result.get("canceled"):
                        return
                    for event in result.get("events", ()):
                        yield self._entry(event["kv"])
        except _FAILURES as error:
            raise self._pass_over(url, error) from None

    async def _post(self, path: str, body: object) -> Any:
        """Try each endpoint in turn, as every change of ours is conditional or safe to repeat."""
        for _ in self._urls:
            url = self._urls[0]
            client = await self._clients.current()
            try:
                reply = await client.post(f"{url}/v3/{path}", json=body)
                return _answer_in(reply.status_code, reply.content)
            except _FAILURES as error:
                failure = self._pass_over(url, error)
        raise failure

    def _pass_over(self, url: str, error: Exception) -> LoreError:
        """Move an endpoint that has failed to the back, and give the error to raise."""
        if self._urls[0] == url:
            self._urls = [*self._urls[1:], url]
        return LoreError(Code.UNAVAILABLE, f"etcd does not answer: {str(error) or 'timed out'}")

    def _step(self, key: str, value: Any, lease: int) -> dict[str, Any]:
        """Give the step of a transaction that puts a value or, for None, deletes the key."""
        if value is None:
            return {"request_delete_range": {"key": self._key(key)}}
        encoded = _encoded(orjson.dumps(value))
        return {"request_put": {"key": self._key(key), "value": encoded, "lease": str(lease)}}

    def _key(self, key: str) -> str:
        return _encoded((self._prefix + key).encode())

    def _range(self, prefix: str) -> dict[str, str]:
        return {"key": self._key(prefix), "range_end": self._key(prefix + "\x7f")}

    def _entry(self, pair: Any) -> tuple[str, Entry]:
        key = b64decode(pair["key"]).decode().removeprefix(self._prefix)
        value = orjson.loads(b64decode(pair.get("value", "")) or b"null")
        return key, Entry(value, int(pair["mod_revision"]), int(pair.get("lease", 0)))


def _answer_in(status: int, body: bytes | str) -> Any:
    """Give what etcd answered, or raise ValueError for an error in any version's form.

    A stream fails after its status has been sent, so an answer must also have etcd's header.
    """
    with suppress(ValueError, AttributeError, TypeError):
        reply = orjson.loads(body)
        answer = reply.get("result", reply)
        if status == httpx.codes.OK and "header" in answer:
            return answer
    raise _refusal(status, body)


def _refusal(status: int, body: bytes | str) -> ValueError:
    """Make an error of etcd's own message, if the body holds one."""
    with suppress(ValueError, LookupError, AttributeError, TypeError):
        reply = orjson.loads(body)
        return ValueError(reply.get("message") or reply["error"]["message"])
    return ValueError(f"a reply with status {status} is not etcd's")


def _encoded(raw: bytes) -> str:
    return b64encode(raw).decode()
