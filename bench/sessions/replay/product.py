"""LoreDB as a black box: a server of its own, and the commands that each developer runs."""

import json
import os
import re
import select
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from bench.harness.deployment import Deployment
from bench.harness.host import injected_text, user_environment
from bench.harness.waiting import wait_until_embedded
from bench.sessions.replay import checkout
from loredb_client import Client
from loredb_client.results import Json

ADMIN_TOKEN = "root"
TIMEOUT_S = 600
# The hook gives up in silence after about this long. On a busy machine that would pass for a
# decision to say nothing, so such a run is repeated.
HOOK_PATIENCE_S = 0.55
HOOK_TRIES = 5


@dataclass(frozen=True)
class HookResult:
    """What the hook gave the model, and what it told the user."""

    context: str
    warning: str
    is_late: bool  # every try ran out of time


@dataclass
class Product:
    """One version of LoreDB, serving one project. A developer's token is their name."""

    program: Path
    folder: Path
    namespace: str
    developers: list[str]
    server: Deployment

    @property
    def checkout(self) -> Path:
        """The folder in which all of the developers work."""
        return self.folder / "checkout"

    @property
    def namespaces(self) -> list[str]:
        """The project's namespace, then each developer's own."""
        return [self.namespace, *(f"user/{name}" for name in self.developers)]

    def home(self, developer: str) -> Path:
        """Give a developer's home folder."""
        home = self.folder / "homes" / developer
        home.mkdir(parents=True, exist_ok=True)
        return home

    def client(self, token: str = ADMIN_TOKEN) -> Client:
        """Connect to the server, as its admin unless a token is given."""
        return Client(port=self.server.port, token=token, timeout_s=TIMEOUT_S)

    def wait_until_embedded(self) -> None:
        """Wait until every memory has its vector."""
        with self.client() as admin:
            wait_until_embedded(admin)

    def run(
        self, developer: str, *arguments: str, stdin: str = "", allowed: Sequence[int] = (0,)
    ) -> "subprocess.CompletedProcess[str]":
        """Run a command as a developer. An exit status that is not `allowed` ends the replay."""
        done = subprocess.run(
            [self.program, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=self.checkout,
            env=self._environment(developer),
            timeout=TIMEOUT_S,
        )
        if done.returncode not in allowed:
            raise SystemExit(f"`loredb {' '.join(arguments)}` failed:\n{done.stderr}")
        return done

    def listens_to(self, name: str, fields: Json) -> bool:
        """Say whether this version's `init` has Claude Code run the hook on an event."""
        subject = fields.get("tool_name") or fields.get("source") or fields.get("trigger") or ""
        matchers = [group.get("matcher", "") for group in self._registered_hooks.get(name, ())]
        return any(each in ("", "*") or re.fullmatch(each, subject) for each in matchers)

    def hook(self, developer: str, event: Json) -> HookResult:
        """Run the hook on an event, and wait for whatever it leaves running in the background."""
        for _ in range(HOOK_TRIES):
            output, seconds = self._hook_once(developer, event)
            context = injected_text(output)
            is_late = not context and seconds > HOOK_PATIENCE_S
            if not is_late:
                break
        return HookResult(context, output.get("systemMessage", ""), is_late)

    def has_spooled(self, developer: str) -> bool:
        """Say whether a capture of this developer's has yet to reach the server."""
        return any(self.home(developer).rglob("spool/[0-9]*"))

    def search(self, developer: str, query: str, top_k: int) -> list[Json]:
        """Call the MCP tool `memory_search`, as a developer's agent would."""
        call = {"name": "memory_search", "arguments": {"query": query, "top_k": top_k}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        response = httpx.post(
            f"http://127.0.0.1:{self.server.http_port}/mcp",
            params={"namespace": self.namespace},
            headers={
                "Authorization": f"Bearer {developer}",
                "Accept": "application/json, text/event-stream",
            },
            json=body,
            timeout=TIMEOUT_S,
            trust_env=False,  # so that no proxy is used
        )
        reply = response.raise_for_status().json()
        if "result" not in reply or reply["result"].get("isError"):
            raise SystemExit(f"memory_search failed: {reply}")
        found: list[Json] = json.loads(reply["result"]["content"][0]["text"])["memories"]
        return found

    @cached_property
    def _registered_hooks(self) -> Json:
        """The hooks that `init` writes. It runs apart, so that it changes no setting of ours."""
        with TemporaryDirectory(dir=self.folder) as home:
            project = Path(home, "project")
            checkout.create(project)
            subprocess.run(
                [self.program, "init", "--agent", "claude"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=project,
                env=self._environment(self.developers[0]) | {"HOME": home},
                check=True,
            )
            hooks: Json = {}
            for path in sorted(project.glob(".claude/settings*.json")):
                hooks |= json.loads(path.read_text()).get("hooks", {})
        if not hooks:
            raise SystemExit("`loredb init --agent claude` registered no hooks")
        return hooks

    def _hook_once(self, developer: str, event: Json) -> tuple[Json, float]:
        """Run the hook and wait for its children. Return its output, and its own seconds."""
        # Every child that the hook forks inherits this pipe, which ends when the last one does.
        ended, inherited = os.pipe()
        started = time.monotonic()
        done = subprocess.run(
            [self.program, "hook"],
            input=json.dumps(event).encode(),
            capture_output=True,
            cwd=self.checkout,
            env=self._environment(developer) | {"CLAUDE_PROJECT_DIR": str(self.checkout)},
            pass_fds=[inherited],
            timeout=TIMEOUT_S,
            check=True,
        )
        seconds = time.monotonic() - started
        os.close(inherited)
        select.select([ended], [], [], TIMEOUT_S)
        os.close(ended)
        return json.loads(done.stdout or "{}"), seconds

    def _environment(self, developer: str) -> dict[str, str]:
        settings = {"port": self.server.port, "token": developer, "namespace": self.namespace}
        return user_environment(self.home(developer), settings)


@contextmanager
def serving(
    program: Path, folder: Path, namespace: str, developers: Iterable[str]
) -> Iterator[Product]:
    """Run a server with default settings and tokens on, on the data in `folder/server`."""
    names = sorted(set(developers))
    tokens = folder / "server" / "tokens"
    server = Deployment(tokens.parent, "serve", auth_token_file=tokens)
    server.program = [str(program)]
    grants = [f"{name} {namespace} rw name={name} grant=user/{name}:rw" for name in names]
    tokens.write_text("\n".join([ADMIN_TOKEN, *grants, ""]))
    try:
        server.start()
        product = Product(program, folder, namespace, names, server)
        product.wait_until_embedded()
        yield product
    finally:
        server.stop()
