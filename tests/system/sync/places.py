"""Servers as their users meet them: one namespace, through one token."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from bench.harness.deployment import LOREDB, Deployment, clean_environment
from loredb_client import Client, LoreError
from loredb_transfer.sync.ends import End
from loredb_transfer.sync.pair import Pair
from loredb_transfer.sync.progress import Progress

TOKENS = """root admin name=root
ann * rw name=ann
bob * rw name=bob
reader * ro name=reader
outsider elsewhere rw name=outsider
"""
SETTINGS = {"embedder": "none", "embedding_dim": 4, "curate_sec": 0}


@contextmanager
def running(folder, tokens=False, wiring="serve", fault="", **settings):
    """Run a server, with a fault from faulty.py planted in it if one is named."""
    folder.mkdir(parents=True, exist_ok=True)
    if tokens:
        (folder / "tokens").write_text(TOKENS)
        settings["auth_token_file"] = folder / "tokens"
    if wiring == "apart":
        (folder / "secret").write_text("a long enough cluster secret\n")
        settings["cluster_secret_file"] = folder / "secret"
    server = Deployment(folder, wiring, **SETTINGS | settings)
    if fault:
        server.program = [sys.executable, str(Path(__file__).with_name("faulty.py"))]
        server.environment["FAULT"] = fault
    with server.running():
        yield server


class Place:
    """One user's view of a namespace on one server. Memories are found by their text."""

    def __init__(self, server, namespace, token=None, port=None):
        self.server = server
        self.namespace = namespace
        self.token = token
        self.client = Client(port=port or server.port, token=token, namespace=namespace)
        self.call = self.client.call

    def put(self, data, **fields):
        return self.call("insert", **{"type": "semantic", "data": data} | fields)["record"]["id"]

    def records(self, **filters):
        return self.call("list_memories", limit=1000, **filters)["records"]

    def texts(self, **filters):
        return sorted(record["data"] for record in self.records(**filters))

    def current_texts(self):
        return sorted(record["data"] for record in self.records() if "ended_at" not in record)

    def __getitem__(self, text):
        (record,) = (each for each in self.records() if each["data"] == text)
        return record

    def id(self, text):
        return self[text]["id"]

    def edit(self, text, **fields):
        self.call("update", id=self.id(text), **fields)

    def relate(self, source, target, kind, **fields):
        self.call("relate", from_id=self.id(source), to_id=self.id(target), kind=kind, **fields)

    def edges(self):
        """Give each edge between live memories, as two texts and a kind."""
        records = self.records()
        texts = {record["id"]: record["data"] for record in records}
        return {
            (record["data"], edge["kind"], texts[edge["to_id"]])
            for record in records
            for edge in record.get("relationships", ())
            if edge["to_id"] in texts
        }

    def conflicts(self, **where):
        pairs = self.call("conflicts", **where)["conflicts"]
        return sorted((pair["newer"]["data"], pair["older"]["data"]) for pair in pairs)

    def versions(self):
        """Give every version that the token can read, of deleted and archived memories too."""
        found = []
        for collection in ("", "_archive"):
            page = {"cursor": 0, "has_more": True}
            while page["has_more"]:
                where = {"collection": collection, "after_id": page["cursor"], "limit": 1000}
                page = self.call("export", history=True, **where)
                found += page["records"]
        return found

    def refusal(self, operation, **fields):
        try:
            self.call(operation, **fields)
        except LoreError as error:
            return error.code
        return None


class Link:
    """What one machine keeps to sync two places, in this process or by the command."""

    def __init__(self, here, there, folder):
        self.here = here
        self.there = there
        self.folder = folder
        self.pair = Pair(
            End("laptop", here.client), End("team", there.client), Progress(folder / "progress")
        )

    def sync(self):
        return self.pair.level()

    def lose_progress(self):
        self.pair.progress = Progress(self.pair.progress.path)

    def start(self, *flags):
        """Start `loredb sync team`."""
        tables = {"client": self.here, "profiles.team": self.there}
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "config.toml").write_text("".join(map(_table, tables.items())))
        own = {"LOREDB_CONFIG": self.folder / "config.toml", "XDG_STATE_HOME": self.folder}
        return subprocess.Popen(
            [*LOREDB, "sync", "team", "-n", self.here.namespace, *flags],
            cwd=self.folder,
            env=clean_environment({name: str(path) for name, path in own.items()}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *flags):
        """Run that command, and give its exit code with all that it printed."""
        process = self.start(*flags)
        printed, complained = process.communicate(timeout=60)
        return process.returncode, printed + complained


def _table(named):
    name, place = named
    token = f"token = {json.dumps(place.token)}\n" if place.token else ""
    return f'[{name}]\nhost = "127.0.0.1"\nport = {place.client.port}\n{token}'
