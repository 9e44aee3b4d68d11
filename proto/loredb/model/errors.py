"""One error type, and one table from its codes to every protocol's."""

from enum import StrEnum
from typing import NamedTuple


class Code(StrEnum):
    """Why a request was refused, as NDJSON and HTTP name it.

    memory.proto says what a caller should do about each.
    """

    INVALID_REQUEST = "INVALID_REQUEST"
    PAYLOAD_TOO_LARGE = "PAYLOAD_TOO_LARGE"
    NOT_FOUND = "NOT_FOUND"
    IMMUTABLE = "IMMUTABLE"
    NOT_READY = "NOT_READY"
    READ_ONLY = "READ_ONLY"
    CONFLICT = "CONFLICT"
    OUT_OF_RANGE = "OUT_OF_RANGE"
    UNAUTHORIZED = "UNAUTHORIZED"
    FORBIDDEN = "FORBIDDEN"
    RATE_LIMITED = "RATE_LIMITED"
    QUOTA_EXCEEDED = "QUOTA_EXCEEDED"
    MEMORY_LIMIT = "MEMORY_LIMIT"
    UNAVAILABLE = "UNAVAILABLE"
    INTERNAL = "INTERNAL"


class Status(NamedTuple):
    """What a code becomes on gRPC and on HTTP."""

    grpc: str
    http: int


STATUS = {
    Code.INVALID_REQUEST: Status("INVALID_ARGUMENT", 400),
    Code.PAYLOAD_TOO_LARGE: Status("INVALID_ARGUMENT", 413),
    Code.NOT_FOUND: Status("NOT_FOUND", 404),
    Code.IMMUTABLE: Status("FAILED_PRECONDITION", 409),
    Code.NOT_READY: Status("FAILED_PRECONDITION", 501),
    Code.READ_ONLY: Status("FAILED_PRECONDITION", 403),
    Code.CONFLICT: Status("ABORTED", 409),
    Code.OUT_OF_RANGE: Status("OUT_OF_RANGE", 410),
    Code.UNAUTHORIZED: Status("UNAUTHENTICATED", 401),
    Code.FORBIDDEN: Status("PERMISSION_DENIED", 403),
    Code.RATE_LIMITED: Status("RESOURCE_EXHAUSTED", 429),
    Code.QUOTA_EXCEEDED: Status("RESOURCE_EXHAUSTED", 507),
    Code.MEMORY_LIMIT: Status("RESOURCE_EXHAUSTED", 507),
    Code.UNAVAILABLE: Status("UNAVAILABLE", 503),
    Code.INTERNAL: Status("INTERNAL", 500),
}


NOT_BEGUN = "leader"  # the field of an UNAVAILABLE after which nothing can have been stored
STARTING = "autostart"  # the field of a hook's UNAVAILABLE while its own server is starting


class LoreError(Exception):
    """A refused request. `field` is the one at fault, if any."""

    def __init__(self, code: Code, message: str, field: str = "") -> None:
        super().__init__(code, message, field)
        self.code = code
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return self.message

    def within(self, parent: str) -> "LoreError":
        """Give the same error, as seen from the request that holds the field `parent`."""
        if not self.field:
            return LoreError(self.code, f"{parent}: {self.message}", parent)
        return LoreError(self.code, f"{parent}.{self.message}", f"{parent}.{self.field}")


class StartupError(Exception):
    """A server cannot start. The message tells the operator what to change."""


def refused(code: Code, field: str, rule: str) -> LoreError:
    """Make an error whose message says which rule a field breaks."""
    return LoreError(code, f"{field}: {rule}", field)


def invalid(field: str, rule: str) -> LoreError:
    """Make the error for a field whose value is not allowed."""
    return refused(Code.INVALID_REQUEST, field, rule)


def not_found(field: str) -> LoreError:
    """Make the error for a field that names no memory which the caller can see."""
    return refused(Code.NOT_FOUND, field, "no such memory")


def internal() -> LoreError:
    """Make the error that stands for a bug of ours, and tells the caller nothing of it."""
    return LoreError(Code.INTERNAL, "the server failed; its log has the cause")
