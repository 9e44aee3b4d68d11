"""The few calls that we make to etcd, through its JSON gateway.

Keys are relative to the configured prefix. After an error, a change may or may not have been made.
"""

import ssl
from base64 import b64decode, b64encode
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import httpx
import orjson

from loredb.cluster.config import EtcdConfig
from loredb.errors import Code, LoreError, StartupError

ANSWER_S = 1.0


class Entry(NamedTuple):
    value: Any
    revision: int
    lease: int


@asynccontextmanager
async def open_etcd(config: EtcdConfig) -> AsyncIterator["Etcd"]:
    try:
        tls = ssl.create_default_context(cafile=config.etcd_tls_ca)
        if config.etcd_tls_cert:
            tls.load_cert_chain(config.etcd_tls_cert, config.etcd_tls_key, password="")
    except OSError as error:
        raise StartupError(f"--etcd-tls-ca, -cert and -key must be PEM files: {error}") from error
    async with httpx.AsyncClient(verify=tls, trust_env=False, timeout=ANSWER_S) as client:
        yield Etcd(config, client)


class Etcd:
    def __init__(self, config: EtcdConfig, client: httpx.AsyncClient) -> None:
        self._client, self._prefix = client, config.etcd_prefix.rstrip("/") + "/"
        self._urls = [url.strip().rstrip("/") for url in config.etcd.split(",")]

    async def read(self, prefix: str) -> tuple[dict[str, Entry], int]:
        """Everything under a prefix, and the revision that it is of."""
        reply = await self._post("kv/range", self._range(prefix))
        return dict(map(self._entry, reply.get("kvs", ()))), int(reply["header"]["revision"])

    async def change(
        self,
        unchanged: Mapping[str, int],
        values: Mapping[str, Any],
        leases: Mapping[str, int] = {},
    ) -> bool:
        """Put or, for None, delete the values, if some keys are at these revisions (0: absent)."""
        compare = [
            {"key": self._key(key), "target": "MOD", "result": "EQUAL", "mod_revision": revision}
            for key, revision in unchanged.items()
        ]
        success: list[Any] = []
        for key, value in values.items():
            put = {"key": self._key(key), "value": _encoded(orjson.dumps(value))}
            if value is None:
                success.append({"request_delete_range": {"key": put["key"]}})
            else:
                success.append({"request_put": put | {"lease": str(leases.get(key, 0))}})
        return "succeeded" in await self._post("kv/txn", {"compare": compare, "success": success})

    async def grant(self, ttl_s: int) -> int:
        return int((await self._post("lease/grant", {"TTL": ttl_s}))["ID"])

    async def renew(self, lease: int) -> bool:
        """False once it has expired."""
        return "TTL" in (await self._post("lease/keepalive", {"ID": str(lease)}))["result"]

    async def revoke(self, lease: int) -> None:
        await self._post("lease/revoke", {"ID": str(lease)})

    async def watch(self, prefix: str, after: int) -> AsyncGenerator[tuple[str, Entry], None]:
        """Each change; a deletion has the value None. It ends if that revision is compacted."""
        body = {"create_request": self._range(prefix) | {"start_revision": after + 1}}
        url, timeout = self._urls[0], httpx.Timeout(ANSWER_S, read=None)
        try:
            async with self._client.stream(
                "POST", f"{url}/v3/watch", json=body, timeout=timeout
            ) as lines:
                async for line in lines.aiter_lines():
                    if (result := orjson.loads(line)["result"]).get("canceled"):
                        return
                    for event in result.get("events", ()):
                        yield self._entry(event["kv"])
        except (httpx.HTTPError, ValueError, KeyError) as error:
            raise self._failed(url, error) from None

    async def _post(self, path: str, body: object) -> Any:
        """Each endpoint in turn. Every change that we make is conditional, or safe to repeat."""
        for _ in self._urls:
            url = self._urls[0]
            try:
                reply = (await self._client.post(f"{url}/v3/{path}", json=body)).json()
                if "error" not in reply:
                    return reply
                raise ValueError(reply["error"])
            except (httpx.HTTPError, ssl.SSLError, ValueError) as error:
                failure = self._failed(url, error)
        raise failure

    def _failed(self, url: str, error: Exception) -> LoreError:
        if self._urls[0] == url:
            self._urls = [*self._urls[1:], url]
        return LoreError(Code.UNAVAILABLE, f"etcd does not answer: {str(error) or 'timed out'}")

    def _key(self, key: str) -> str:
        return _encoded((self._prefix + key).encode())

    def _range(self, prefix: str) -> dict[str, str]:
        return {"key": self._key(prefix), "range_end": self._key(prefix + "\x7f")}

    def _entry(self, pair: Any) -> tuple[str, Entry]:
        key = b64decode(pair["key"]).decode().removeprefix(self._prefix)
        value = orjson.loads(b64decode(pair.get("value", "")) or b"null")
        return key, Entry(value, int(pair["mod_revision"]), int(pair.get("lease", 0)))


def _encoded(raw: bytes) -> str:
    return b64encode(raw).decode()
