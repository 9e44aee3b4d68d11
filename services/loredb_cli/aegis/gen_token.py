"""`loredb gen-token`, which needs the gateway's code."""

import sys

from loredb.v1.record_pb2 import Scope
from loredb.v1.token_pb2 import TokenAddRequest
from loredb_client.results import Json
from loredb_gateway.auth.service import new_token


def gen_token(fields: Json) -> int:
    """Print a new token and its line for a token file, and give the exit code."""
    scope = Scope.Value(f"SCOPE_{fields.pop('scope', 'unspecified').upper()}")
    token, secret = new_token(TokenAddRequest(scope=scope, **fields))  # type: ignore[arg-type]
    print(token.line())
    print(f"token: {secret}")
    advice = "Put the first line in --auth-token-file, and give the client the token."
    print(advice, file=sys.stderr)
    return 0
