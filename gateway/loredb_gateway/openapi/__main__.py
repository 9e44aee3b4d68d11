"""Prints the description, given protoc's descriptor set with source info. `make stubs` runs it."""

import json
import sys
from pathlib import Path

from loredb_gateway.openapi.comments import read_comments
from loredb_gateway.openapi.document import describe_api

if __name__ == "__main__":
    comments = read_comments(Path(sys.argv[1]).read_bytes())
    print(json.dumps(describe_api(comments), indent=2))
