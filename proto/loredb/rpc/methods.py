"""The RPCs, read from the .proto definitions so that no second list can drift from them."""

import re
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from loredb.v1 import memory_pb2, record_pb2, storage_pb2, token_pb2


@dataclass(frozen=True, slots=True)
class Method:
    name: str  # snake_case: the Python method, the NDJSON operation and the HTTP route
    service: str
    rpc: str
    request: type[Message]
    response: type[Message]
    scope: record_pb2.Scope
    streams: bool
    strict: bool


def _methods(module: Any, service: str) -> dict[str, Method]:
    descriptor = module.DESCRIPTOR.services_by_name[service]
    methods = (
        Method(
            name=re.sub(r"(?<!^)(?=[A-Z])", "_", rpc.name).lower(),
            service=descriptor.full_name,
            rpc=rpc.name,
            request=GetMessageClass(rpc.input_type),
            response=GetMessageClass(rpc.output_type),
            scope=rpc.GetOptions().Extensions[record_pb2.scope],
            streams=rpc.server_streaming,
            strict=rpc.GetOptions().Extensions[record_pb2.strict],
        )
        for rpc in descriptor.methods
    )
    return {method.name: method for method in methods}


TOKENS = _methods(token_pb2, "TokenService")
PUBLIC = _methods(memory_pb2, "MemoryService") | TOKENS
# The query node's. The gateway makes its streams out of calls that wait.
MEMORY = {name: m for name, m in PUBLIC.items() if not (m.streams or name in TOKENS)}
STORAGE = _methods(storage_pb2, "StorageService")
