"""Remember, recall and forget.

Start `loredb serve`, then run: python examples/python/memory.py
"""

import os

from loredb_client import Client, Code, LoreError

PORT = int(os.getenv("LOREDB_PORT", "9470"))
TOKEN = os.getenv("LOREDB_TOKEN")

with Client(port=PORT, token=TOKEN, namespace="examples") as client:
    fact = client.remember("Orders are stored in Postgres", key="orders-db", tags=["db"])
    print(client.recall("where are orders stored?").context)

    client.delete(fact.id)
    try:
        client.get(fact.id)
    except LoreError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        print("forgotten:", error)
