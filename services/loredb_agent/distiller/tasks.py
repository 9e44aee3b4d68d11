"""Taking one project's tasks from the server, and bringing back their answers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from loredb.model.errors import LoreError
from loredb.model.limits import KIB, MAX_CITED
from loredb.runtime.files import decode_text
from loredb_agent import Json
from loredb_agent.config.settings import Settings
from loredb_agent.distiller.runners import Runner, RunnerError
from loredb_agent.git.checkout import Checkout
from loredb_agent.redaction import redact
from loredb_client import Client

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
MAX_INSTRUCTION_BYTES = 16 * KIB  # of each


class CapReachedError(Exception):
    """A session waits, but its task would pass the day's cap."""


@dataclass(frozen=True)
class Outcome:
    task: Json
    reply: Json
    answered: bool  # if not, it is the runner that is at fault, and the next task would fail too


@dataclass(frozen=True)
class Tasks:
    client: Client
    settings: Settings

    def status(self, **fields: object) -> Json:
        return self.client.call("distil_status", namespace=self.settings.namespace, **fields)

    def next(self, **fields: object) -> Json | None:
        """Take the next task, if a session waits. `fields` are those of DistilNextRequest."""
        task = self.client.call(
            "distil_next",
            namespace=self.settings.namespace,
            instructions=self._instructions,
            **fields,
        )
        if task["capped"]:
            raise CapReachedError
        return task if task["task"] else None

    def submit(self, answer: str = "", **fields: object) -> Json:
        """Send an answer, with the state of the files that it names."""
        checkout = Checkout(self.settings.project)
        named = checkout.named_in([answer], MAX_CITED)
        commit, branch = checkout.head
        return self.client.call(
            "distil_submit",
            namespace=self.settings.namespace,
            answer=answer,
            visibility="shared" if self.settings.capture == "shared" else "private",
            files=[{"path": path, "hash": known} for path, known in named.items()],
            commit=commit,
            branch=branch,
            **fields,
        )

    def work(
        self, runner: Runner | None, retry: bool = False, **which: object
    ) -> Iterator[Outcome]:
        """Answer tasks until none waits or the runner fails. None stands for the server's model."""
        while task := self.next(retry=retry, **which):
            retry = False  # or a session that always fails would be taken for ever
            outcome = self._answer(task, runner)
            yield outcome
            if not outcome.answered:
                return

    def _answer(self, task: Json, runner: Runner | None) -> Outcome:
        if runner is None:
            reply = self.submit(task=task["task"], use_llm=True)
            return Outcome(task, reply, not reply["problem"].startswith("the server's model"))
        try:
            answer = runner.answer(task["text"], self.settings.distil_timeout_s)
        except RunnerError as error:
            return Outcome(task, self.submit(task=task["task"], failure=str(error)), False)
        except KeyboardInterrupt:
            with suppress(LoreError):  # so that the session need not wait for its lease to end
                self.submit(task=task["task"], failure="it was interrupted")
            raise
        return Outcome(task, self.submit(answer, task=task["task"], runner=runner.name), True)

    @cached_property
    def _instructions(self) -> str:
        """Read the files that the host gives its agent anyway."""
        checkout = Checkout(self.settings.project)
        texts = []
        for name in dict.fromkeys(filter(None, map(checkout.inside, INSTRUCTION_FILES))):
            with suppress(OSError, ValueError), (self.settings.project.root / name).open("rb") as f:
                text = decode_text(f.read(16 * MAX_INSTRUCTION_BYTES))
                texts.append(text.encode()[:MAX_INSTRUCTION_BYTES].decode(errors="ignore"))
        return redact("\n".join(texts))
