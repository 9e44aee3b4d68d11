"""The OpenAPI description says what the server really reads and writes."""

import json

import httpx
import orjson
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from loredb.model.errors import STATUS, Code
from loredb.rpc.methods import PUBLIC
from loredb.v1.record_pb2 import Memory
from loredb_gateway.aegis.requests import decode_request, operation_of
from loredb_gateway.json.replies import encode, to_json
from loredb_gateway.openapi import DESCRIPTION
from tests.frozen.recording import RELEASES, SETTINGS, read_lines

DOCUMENT = json.loads(DESCRIPTION.read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]
# As published, an object may gain keys. Here a key that is not described is a fault.
CLOSED = {
    name: schema | {"additionalProperties": False} if "properties" in schema else schema
    for name, schema in SCHEMAS.items()
}
EXAMPLES = {"string": "x", "integer": 7, "number": 0.5, "boolean": True, "object": {"a": 1}}
NEEDS_A_CLUSTER = {"cluster_status", "switchover"}


def check(value, schema):
    Draft202012Validator(schema | {"components": {"schemas": CLOSED}}).validate(value)


def named(name):
    return {"$ref": f"#/components/schemas/{name}"}


def resolved(schema):
    return SCHEMAS[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def post_of(operation):
    return DOCUMENT["paths"][f"/v1/{operation}"]["post"]


def request_schema(operation):
    return post_of(operation)["requestBody"]["content"]["application/json"]["schema"]


def test_it_is_valid_and_every_operation_has_its_comment():
    OpenAPIV31SpecValidator(DOCUMENT).validate()
    assert DOCUMENT["paths"].keys() == {f"/v1/{name}" for name in PUBLIC}
    assert [name for name in PUBLIC if post_of(name)["description"].startswith("It needs")] == []
    assert post_of("get")["description"].startswith("Reads one memory by id or key.")
    assert SCHEMAS["Memory"]["properties"]["id"]["description"] == "Never reused."
    assert "`episodic`: Something that happened" in SCHEMAS["MemoryType"]["description"]


class Checking:
    """A client that holds each reply of a real server against the description."""

    def __init__(self, http):
        self.http = http
        self.answered = set()

    def send(self, body):
        body = dict(body)
        operation = body.pop("operation")
        headers = {"authorization": f"Bearer {body.pop('token', 'root')}", "x-request-id": "r"}
        response = self.http.post(f"/v1/{operation}", json=body, headers=headers)
        reply = response.json()
        if reply["ok"]:
            meant = operation_of(operation, body)
            described = post_of(meant)["responses"][str(response.status_code)]["content"]
            check(reply, described[response.headers["content-type"]]["schema"])
            self.answered.add(meant)
        else:
            check(reply, named("Failure"))
            assert response.status_code == STATUS[Code(reply["error"]["code"])].http
        return reply

    def ok(self, operation, token="root", **fields):
        if PUBLIC[operation].takes("namespace"):
            fields["agent_id"] = "shop"
        check(fields, request_schema(operation))
        reply = self.send({"operation": operation, "token": token} | fields)
        assert reply["ok"], reply
        return reply

    def watch(self, method, **request):
        headers = {"authorization": "Bearer web"}
        with self.http.stream(method, "/v1/watch", headers=headers, **request) as response:
            described = DOCUMENT["paths"]["/v1/watch"][method]["responses"]["200"]["content"]
            assert response.headers["content-type"].partition(";")[0] in described
            data = next(line for line in response.iter_lines() if line.startswith("data: "))
        event = json.loads(data.removeprefix("data: "))
        check(event, named("ChangesResponse"))
        self.answered.add("watch")
        return event


def test_a_servers_replies_to_every_operation_fit_it(launch):
    server = launch(wiring="serve", **SETTINGS)
    with httpx.Client(base_url=f"http://127.0.0.1:{server.http_port}", timeout=30) as http:
        assert http.get("/openapi.json").json() == DOCUMENT  # with no token
        check(http.get("/v1/ping").json(), named("PingResponse"))
        client = Checking(http)
        for exchange in read_lines(RELEASES[0] / "exchanges.jsonl"):
            if exchange["request"]["operation"] in PUBLIC:
                client.send(exchange["request"])
        call_the_rest(client)
    assert PUBLIC.keys() - client.answered == NEEDS_A_CLUSTER


def call_the_rest(client):
    """Make the calls that the recorded exchanges lack, and those whose replies vary in shape."""
    record = {
        "type": "semantic",
        "data": "Prices are in cents",
        "embedding": "AACAPw" + "A" * 16 + "==",
    }
    assert client.ok("insert", "web", records=[record], ids_only=True)["ids"]
    assert client.ok("recall", query="prices", explain=True)["records"][0]["explain"]["parts"]
    assert client.watch("post", json={"since": 0})["changes"]
    assert client.watch("get", params={"since": 0, "tags": ["db"], "match": "any"})["changes"]
    for operation in ("list_versions", "review", "sessions", "erasures", "distil_status"):
        client.ok(operation)
    client.ok("shown", "web", session_id="monday")
    client.ok("wiki_page", area="General")
    turns = [{"id": "t1", "kind": "user", "text": "No, never deploy on a Friday. Use the script."}]
    client.ok("capture", "web", session_id="friday", turns=turns)
    task = client.ok("distil_next", "web")
    client.ok("distil_submit", "web", answer=json.dumps({"task": task["task"], "changes": []}))
    client.ok("vocabulary_set", term="k8s", synonyms=["kubernetes"])
    assert client.ok("vocabulary_list")["entries"]
    client.ok("vocabulary_remove", term="k8s")
    assert client.ok("copy", "web")["changes"]
    assert client.ok("copy_vectors", "web", memory_ids=[1])["memories"]
    peer = {"user": "web", "link": "test"}
    page = client.ok("sync_read", "web", peer=peer, after="")
    client.ok("sync_write", "web", peer=peer, protocol=page["protocol"], items=page["items"])
    client.ok("sync_erase", "web", ids=[1])
    backup = client.ok("backup_start")["backup"]
    client.ok("backup_read", backup=backup, file="loredb.format")
    client.ok("backup_end", backup=backup)
    client.ok("adopt", user="web")
    (own,) = client.ok("own_token_list", "pay")["tokens"]
    client.ok("own_token_revoke", "pay", id=own["id"])


def fill(message, depth=0):
    """Give every field of a message a value that is not its default."""
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            value["key"] = sample(field.message_type.fields_by_name["value"])
        elif field.message_type:
            if depth < 6:
                fill(value.add() if field.is_repeated else value, depth + 1)
        elif field.is_repeated:
            value.append(sample(field))
        else:
            setattr(message, field.name, sample(field))
    return message


def sample(field):
    if field.type == field.TYPE_STRING:
        return '{"a": 1}'
    return b"x" if field.type == field.TYPE_BYTES else 1


@pytest.mark.parametrize("operation", PUBLIC)
def test_the_emptiest_and_the_fullest_response_fit_it(operation):
    response = PUBLIC[operation].response
    for message in (response(), fill(response())):
        reply = {"ok": True} | orjson.loads(encode(to_json(message)))
        check(reply, named(response.DESCRIPTOR.name))


def test_a_record_can_have_every_key_that_is_described():
    response = PUBLIC["get"].response(record=fill(Memory()))
    keys = set(to_json(response)["record"])
    response.record.ClearField("importance")
    response.record.embeddings.add(values=[1])
    assert keys | set(to_json(response)["record"]) == SCHEMAS["Memory"]["properties"].keys()


def examples(schema):
    """Yield values that fit a schema: for an object, one with each of its keys alone."""
    schema = resolved(schema)
    if "oneOf" in schema:  # a vector
        yield from ([0.5], "AACAPw==")
    elif "contentEncoding" in schema:
        yield "eA=="
    elif "enum" in schema:
        yield from schema["enum"]
    elif "properties" in schema:
        for key, inner in schema["properties"].items():
            yield from ({key: value} for value in examples(inner))
    elif schema["type"] == "array":
        yield from ([item] for item in examples(schema["items"]))
    else:
        yield EXAMPLES[schema["type"]]


@pytest.mark.parametrize("operation", PUBLIC)
def test_every_described_key_of_a_request_is_read(operation):
    """No two of the examples may give the same message, as they would if a key were ignored."""
    base = {"include_embeddings": False} if PUBLIC[operation].takes("include_embeddings") else {}
    read = {}
    for example in [{}, *examples(request_schema(operation))]:
        check(example, request_schema(operation))
        message = decode_request(operation, base | example).SerializeToString()
        twin = read.setdefault(message, example)
        assert twin is example or is_another_spelling(twin, example)


def is_another_spelling(first, second):
    both_give_a_vector = "embedding" in str(first) and "embedding" in str(second)
    return both_give_a_vector or first == {"records": [second]}
