"""A prefix in a bucket of S3, or of a store that speaks its protocol, as a place for backups.

The endpoint, region and credentials are boto3's to find, so they are set as for the AWS CLI.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore import exceptions as faults
from botocore.config import Config

from loredb.model.errors import StartupError

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

CONNECT_TIMEOUT_S = 10
_BUCKET_NAME = re.compile(r"[\w.-]{1,255}", re.ASCII)
# The server is read one piece after another, so threads would only hold more parts in memory.
_TRANSFER = TransferConfig(use_threads=False)
_CHECK_THE_KEYS = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
_CHECK_THE_REGION = "the bucket is in another region: set AWS_REGION"
# By the code of the store's error.
_ADVICE = {
    "NoSuchBucket": "there is no such bucket: create it first, or check AWS_ENDPOINT_URL",
    "InvalidAccessKeyId": f"the store does not know the access key: {_CHECK_THE_KEYS}",
    "SignatureDoesNotMatch": f"the secret key is wrong: {_CHECK_THE_KEYS}",
    "InvalidToken": f"the session token is wrong: {_CHECK_THE_KEYS}",
    "ExpiredToken": "the credentials have expired: renew them",
    "AccessDenied": "access is denied: check the credentials, and what their policy allows",
    "AuthorizationHeaderMalformed": _CHECK_THE_REGION,
    "PermanentRedirect": _CHECK_THE_REGION,
    # boto3 gives the status in place of a code if the reply is not in S3's form.
    "500": "the reply is not S3's: check AWS_ENDPOINT_URL, and that the store is up",
    "404": "nothing is there: check the bucket's name, and that AWS_ENDPOINT_URL is a store's",
}


def open_bucket(url: str) -> "Bucket":
    """Give the place that an `s3://BUCKET/PREFIX` names. The store is not asked yet."""
    name, _, prefix = url.removeprefix("s3://").partition("/")
    if not _BUCKET_NAME.fullmatch(name):  # which is not repeated, as it may hold a password
        raise StartupError(
            "an S3 URL is s3://BUCKET/PREFIX: the endpoint goes in AWS_ENDPOINT_URL, "
            "and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    parts = [part for part in prefix.split("/") if part]
    if {".", ".."} & set(parts):
        raise StartupError(f"{url} holds . or .., which stores read in different ways")
    config = Config(
        connect_timeout=CONNECT_TIMEOUT_S,
        retries={"mode": "standard"},
        # Many stores lack AWS's newer checksums. All check the SHA-256 of a signed body.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        s3={"payload_signing_enabled": True},
    )
    try:
        # AWS's other tools read AWS_REGION, and boto3 only AWS_DEFAULT_REGION.
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        client = session.client("s3", config=config)
    except (faults.BotoCoreError, faults.ClientError, ValueError) as error:
        raise StartupError(f"cannot use {url}: {error}") from None
    return Bucket(client, name, "".join(f"{part}/" for part in parts))


@dataclass(frozen=True)
class Bucket:
    """A Place in a bucket. It has no rename, so a draft is written in place."""

    client: "S3Client"
    name: str
    prefix: str  # empty, or with a slash at its end

    def __str__(self) -> str:
        return f"s3://{self.name}/{self.prefix}".removesuffix("/")

    def __truediv__(self, name: str) -> "Bucket":
        return replace(self, prefix=f"{self.prefix}{name}/") if name else self

    def is_taken(self) -> bool:
        return any(self._objects())

    def has(self, name: str) -> bool:
        key = self.prefix + name
        with self._explained("list"):  # as the reply to a HEAD would not say why it failed
            page = self.client.list_objects_v2(Bucket=self.name, Prefix=key, MaxKeys=1)
        return any(each["Key"] == key for each in page.get("Contents", ()))

    def folders(self) -> list[str]:
        paginator = self.client.get_paginator("list_objects_v2")
        with self._explained("list"):
            pages = paginator.paginate(Bucket=self.name, Prefix=self.prefix, Delimiter="/")
            found = [each["Prefix"] for page in pages for each in page.get("CommonPrefixes", ())]
        return [each.removeprefix(self.prefix).removesuffix("/") for each in found]

    def sizes(self) -> dict[str, int]:
        return dict(self._objects())

    def read(self, name: str, max_bytes: int) -> bytes:
        with self._explained("read"):
            body = self.client.get_object(Bucket=self.name, Key=self.prefix + name)["Body"]
            with body:
                return body.read(max_bytes)

    def download(self, name: str, path: Path) -> None:
        """Copy an object to a file on this machine."""
        with self._explained("read"), path.open("wb") as file:
            self.client.download_fileobj(self.name, self.prefix + name, file, Config=_TRANSFER)

    def write(self, name: str, content: BinaryIO) -> None:
        with self._explained("write to"):
            self.client.upload_fileobj(content, self.name, self.prefix + name, Config=_TRANSFER)

    def remove(self, names: Iterable[str]) -> None:
        with self._explained("remove from"):
            for name in names:  # singly, as not every store can delete a batch
                self.client.delete_object(Bucket=self.name, Key=self.prefix + name)

    def draft(self) -> AbstractContextManager["Bucket"]:
        return nullcontext(self)

    def _objects(self) -> Iterator[tuple[str, int]]:
        """Yield each object's name and size, but not the empty ones that stand for folders."""
        paginator = self.client.get_paginator("list_objects_v2")
        with self._explained("list"):
            for page in paginator.paginate(Bucket=self.name, Prefix=self.prefix):
                for each in page.get("Contents", ()):
                    if not each["Key"].endswith("/"):
                        yield each["Key"].removeprefix(self.prefix), each["Size"]

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (faults.BotoCoreError, faults.ClientError, Boto3Error) as error:
            raise StartupError(f"cannot {action} {self}: {self._cause(error)}") from None

    def _cause(self, error: Exception) -> str:
        """Say what went wrong, and what to change if that is known."""
        scheme, _, host = self.client.meta.endpoint_url.partition("://")
        endpoint = f"{scheme}://{host.rpartition('@')[2]}"  # never a password
        if isinstance(error, faults.NoCredentialsError):
            return "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        if isinstance(error, faults.SSLError):
            return f"TLS with {endpoint} failed: check AWS_ENDPOINT_URL and AWS_CA_BUNDLE"
        if isinstance(error, faults.ConnectionError | faults.HTTPClientError):
            return f"{endpoint} does not answer: check AWS_ENDPOINT_URL and the network"
        if isinstance(error, faults.ClientError):
            code = error.response.get("Error", {}).get("Code", "")
            if code in _ADVICE:
                return f"{_ADVICE[code]} ({code}, at {endpoint})"
        return " ".join(str(error).split())
