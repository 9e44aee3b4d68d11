"""Plays Claude Code's part for recorded sessions, and has each one distilled when it ends."""

import json
from collections.abc import Iterable
from pathlib import Path

from bench.sessions import runs
from bench.sessions.corpus import Recording
from bench.sessions.replay import checkout
from bench.sessions.replay.answerers import Answerer, Task
from bench.sessions.replay.events import Event, events_of
from bench.sessions.replay.notes import NoteTracker
from bench.sessions.replay.product import Product
from bench.sessions.runs import Outcome, ProjectRun
from loredb_client.results import Json

MAX_TASKS_A_SESSION = 100
MAX_DELIVERIES = 20


class Player:
    """Replays one project's sessions in order, and records what happens."""

    def __init__(self, product: Product, run: ProjectRun, answerer: Answerer | None) -> None:
        self._product = product
        self._run = run
        self._answerer = answerer
        self._seen_lines: set[str] = set()
        self._developers: dict[str, str] = {}
        self._late_hooks = 0
        self.notes = NoteTracker(product)
        checkout.create(product.checkout)

    def play(self, recording: Recording) -> None:
        """Replay a whole session, and wait until the server has taken all of it in."""
        self._developers[recording.name] = recording.developer
        entries = checkout.moved_entries(recording, self._product.checkout)
        events = list(events_of(entries, self._seen_lines))
        self._seen_lines.update(entry["uuid"] for entry in entries if entry.get("uuid"))
        self._fire_all(recording, entries, events)
        self._empty_spool(recording, events[-1])
        self._product.wait_until_embedded()
        if self._answerer:
            self._distil(recording, self._answerer)
            self._product.wait_until_embedded()
        self.notes.catch_up(recording.name)
        progress = f"session {len(self._developers)}, {self.notes.notes_made} notes made"
        print(f"{self._run.project}: {progress}", flush=True)

    def open_with_prompt(self, recording: Recording) -> None:
        """Start a session and submit its prompt. It never ends, so it leaves nothing behind."""
        events = [each for each in events_of(recording.entries) if each.name != "SessionEnd"]
        self._fire_all(recording, recording.entries, events)

    def outcome(self) -> Outcome:
        """Curate, then say what the memory holds."""
        self.notes.curate()
        self.notes.catch_up(list(self._developers)[-1])
        conflicts, conflicts_listed = self.notes.conflicts()
        return Outcome(
            program=str(self._product.program),
            developers=self._developers,
            notes=self.notes.live_notes(),
            notes_made=self.notes.notes_made,
            conflicts=conflicts,
            conflicts_listed=conflicts_listed,
            late_hooks=self._late_hooks,
        )

    def _fire_all(self, recording: Recording, entries: list[Json], events: Iterable[Event]) -> None:
        """Fire the events in order, each once the transcript has grown as far as it then had."""
        written = 0
        with self._transcript(recording).open("w", encoding="utf-8") as transcript:
            for event in events:
                for entry in entries[written : event.lines_written]:
                    transcript.write(json.dumps(entry, separators=(",", ":")) + "\n")
                transcript.flush()
                written = max(written, event.lines_written)
                self._fire(recording, event)

    def _fire(self, recording: Recording, event: Event) -> None:
        if event.name == "PostToolUse":
            checkout.touch(self._product.checkout, Path(event.fields["tool_input"]["file_path"]))
        record = {"session": recording.name, "line": event.line, "event": event.name, "text": ""}
        if self._product.listens_to(event.name, event.fields):
            common = {
                "hook_event_name": event.name,
                "session_id": recording.id,
                "transcript_path": str(self._transcript(recording)),
                "cwd": str(self._product.checkout),
            }
            result = self._product.hook(recording.developer, common | event.fields)
            record["text"] = result.context
            if result.warning:
                record["warning"] = result.warning
            if result.is_late:
                self._late_hooks += 1
        if event.name == "UserPromptSubmit":
            record |= {"prompt": event.fields["prompt"], "reply": event.reply}
        if record["text"] or "prompt" in record or "warning" in record:
            self._run.append(runs.EVENTS, record)

    def _empty_spool(self, recording: Recording, session_end: Event) -> None:
        """Repeat the last event until the hook has delivered every capture."""
        for _ in range(MAX_DELIVERIES):
            if not self._product.has_spooled(recording.developer):
                return
            self._fire(recording, session_end)
        raise SystemExit(f"the captures of {recording.name} do not reach the server")

    def _distil(self, recording: Recording, answerer: Answerer) -> None:
        """Have every waiting task answered, and record each with its answer."""
        developer = recording.developer
        position = 0
        refusal = ""
        for _ in range(MAX_TASKS_A_SESSION):
            text = self._product.run(developer, "distil", "--next", "--no-overviews").stdout
            if not text.strip():
                return
            answer = answerer(Task(recording.name, position, text, refusal))
            done = self._product.run(developer, "distil", "--submit", stdin=answer, allowed=(0, 1))
            if done.returncode:
                refusal = done.stderr.strip() or "no reason was given"
            else:
                refusal = ""
                position += 1
            record = {
                "session": recording.name,
                "task": text,
                "answer": answer,
                "refusal": refusal,
                "receipt": done.stdout + done.stderr,
            }
            self._run.append(runs.TASKS, record)
        raise SystemExit(f"`loredb distil --next` never runs out of tasks for {recording.name}")

    def _transcript(self, recording: Recording) -> Path:
        folder = self._product.home(recording.developer) / ".claude/projects" / self._run.project
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{recording.id}.jsonl"
