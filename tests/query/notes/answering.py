"""A stand-in for a model, as a program: it answers the task on its input with the usual rule."""

import json
import os
import sys

task = sys.stdin.read()
assert os.environ["LOREDB_HOOKS"] == "off"
rule = {"do": "add", "kind": "rule", "text": "Run the tests without starting a server."}
changes = [rule | {"quotes": ["need no server"]}] if "need no server" in task else []
print(json.dumps({"changes": changes}))
