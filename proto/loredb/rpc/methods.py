"""The tables of RPCs, read from the .proto files so that no second list can drift from them.

What the server must know about an RPC is one of its options, which v1/options.proto and
internal/routing.proto explain.
"""

import re
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from loredb.internal import routing_pb2, storage_pb2
from loredb.v1 import memory_pb2, options_pb2, record_pb2, token_pb2


@dataclass(frozen=True, slots=True, eq=False)
class Method:
    """One RPC, with its options."""

    name: str  # snake_case: the Python method, the NDJSON operation and the HTTP route
    service: str
    rpc: str
    request: type[Message]
    response: type[Message]
    streams: bool
    scope: record_pb2.Scope  # unspecified in StorageService
    strict: bool
    call: options_pb2.CallOptions
    gateway: options_pb2.GatewayOptions
    storage: routing_pb2.StorageOptions

    def takes(self, field: str) -> bool:
        """Say whether the request has a field of this name."""
        return field in self.request.DESCRIPTOR.fields_by_name


def _method(rpc: MethodDescriptor) -> Method:
    options: Any = rpc.GetOptions().Extensions
    return Method(
        name=re.sub(r"(?<!^)(?=[A-Z])", "_", rpc.name).lower(),
        service=rpc.containing_service.full_name,
        rpc=rpc.name,
        request=GetMessageClass(rpc.input_type),
        response=GetMessageClass(rpc.output_type),
        streams=rpc.server_streaming,
        scope=options[record_pb2.scope],
        strict=options[record_pb2.strict],
        call=options[options_pb2.call],
        gateway=options[options_pb2.gateway],
        storage=options[routing_pb2.storage],
    )


def _table(service: ServiceDescriptor) -> dict[str, Method]:
    return {method.name: method for method in map(_method, service.methods)}


# What the gateway answers itself.
TOKENS = _table(token_pb2.DESCRIPTOR.services_by_name["TokenService"])
# What clients may call.
PUBLIC = _table(memory_pb2.DESCRIPTOR.services_by_name["MemoryService"]) | TOKENS
# What the query node answers. The gateway makes its streams out of calls that wait.
MEMORY = {name: method for name, method in PUBLIC.items() if not (method.streams or name in TOKENS)}
# What the storage node answers.
STORAGE = _table(storage_pb2.DESCRIPTOR.services_by_name["StorageService"])
