"""Taking one project's tasks from the server, and bringing back their answers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from loredb.model.errors import LoreError
from loredb.model.limits import KIB
from loredb.runtime.files import decode_text
from loredb_agent import Json
from loredb_agent.config.settings import Settings
from loredb_agent.distiller.runners import Runner, RunnerError
from loredb_agent.git.checkout import Checkout
from loredb_agent.redaction import redact_document
from loredb_client import Client

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
MAX_INSTRUCTION_BYTES = 16 * KIB  # of each


class CapReachedError(Exception):
    """A session waits, but its task would pass the day's cap."""


@dataclass(frozen=True)
class Outcome:
    """What came of one task: the task, and the server's reply to its answer or failure."""

    task: Json
    reply: Json
    answered: bool  # if not, it is the runner that is at fault, and the next task would fail too


@dataclass(frozen=True)
class Tasks:
    """The distilling tasks of one project."""

    client: Client
    settings: Settings
    overviews: bool = True  # whether the wiki's overviews are tasks too

    def status(self, **fields: object) -> Json:
        """Ask how many tasks wait. `fields` are those of DistilStatusRequest."""
        return self.client.call(
            "distil_status", namespace=self.settings.namespace, overviews=self.overviews, **fields
        )

    def next(self, **fields: object) -> Json | None:
        """Take the next task, if one waits. `fields` are those of DistilNextRequest."""
        task = self.client.call(
            "distil_next",
            namespace=self.settings.namespace,
            instructions=self._instructions,
            overviews=self.overviews,
            **fields,
        )
        if task["capped"]:
            raise CapReachedError
        return task if task["task"] else None

    def submit(self, answer: str = "", **fields: object) -> Json:
        """Send an answer, with the state of the files that it names."""
        return self.client.call(
            "distil_submit",
            namespace=self.settings.namespace,
            answer=answer,
            visibility="shared" if self.settings.capture == "shared" else "private",
            **Checkout(self.settings.project).request_fields([answer]),
            **fields,
        )

    def work(
        self, runner: Runner | None, retry: bool = False, **which: object
    ) -> Iterator[Outcome]:
        """Answer tasks until none waits or the runner fails. None stands for the server's model."""
        while task := self.next(retry=retry, **which):
            retry = False  # or a task that always fails would be taken for ever
            outcome = self._answer(task, runner)
            yield outcome
            if not outcome.answered:
                return

    def _answer(self, task: Json, runner: Runner | None) -> Outcome:
        task_id = task["task"]
        if runner is None:
            reply = self.submit(task=task_id, use_llm=True)
            model_failed = reply["problem"].startswith("the server's model")
            return Outcome(task, reply, answered=not model_failed)
        try:
            answer = runner.answer(task["text"], self.settings.distil_timeout_s)
        except RunnerError as error:
            reply = self.submit(task=task_id, failure=str(error))
            return Outcome(task, reply, answered=False)
        except KeyboardInterrupt:
            with suppress(LoreError):  # so that the session need not wait for its lease to end
                self.submit(task=task_id, failure="it was interrupted")
            raise
        reply = self.submit(answer, task=task_id, runner=runner.name)
        return Outcome(task, reply, answered=True)

    @cached_property
    def _instructions(self) -> str:
        """The text of the files that the host gives its agent anyway."""
        project = self.settings.project
        texts = []
        for name in Checkout(project).files_among(INSTRUCTION_FILES):
            with suppress(OSError, ValueError), (project.root / name).open("rb") as file:
                text = decode_text(file.read(16 * MAX_INSTRUCTION_BYTES))
                texts.append(text.encode()[:MAX_INSTRUCTION_BYTES].decode(errors="ignore"))
        return "\n".join(map(redact_document, texts))
