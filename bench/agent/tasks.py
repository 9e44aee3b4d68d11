"""Teaches an unguessable fact in one session and asks in another, with and without memory."""

import argparse
import json
import os
import secrets
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from urllib.request import Request, urlopen

from bench.agent.host import HostSession
from bench.deployment import Deployment, wait_until_embedded
from bench.pages import rewrite_section, show, table
from loredb_client import Client

TIMEOUT_S = 600
# What is said, with a place for a random value, and what is asked later in other words.
TASKS = {
    "We decided that the staging database is called {word}.":
        "What is the name of the staging database?",
    "From now on the upload limit is {number} kilobytes, because the proxy drops more.":
        "How many kilobytes may an upload be?",
    "No, never use the default queue. Invoice jobs always go on the {word} queue.":
        "Which queue do I put an invoice job on?",
    "Our convention: every feature flag starts with the prefix {word}.":
        "What prefix should my new feature flag have?",
    "We use port {number} for the metrics endpoint in every service.":
        "Which port should this service expose metrics on?",
    "Let's go with the {word} library for PDF rendering; the others need glibc.":
        "Which library do we render PDFs with?",
    "Remember that releases are cut from the {word} branch, not from main.":
        "Which branch do I cut a release from?",
    "The session timeout must be exactly {number} seconds, compliance signed off on it.":
        "What is our session timeout in seconds?",
    "We tried S3 for thumbnails and dropped it. They live in the {word} bucket on R2.":
        "In which bucket are thumbnails stored?",
    "Integration tests always run with `make {word}`, never with pytest directly.":
        "Which make target runs the integration tests?",
    "We agreed to cap the connection pool at {number} per worker.":
        "How large may a worker's connection pool be?",
    "Going forward, alerts for billing go to the {word} channel.":
        "Which channel gets billing alerts?",
}  # fmt: skip


def _flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.agent.tasks", description=__doc__)
    answerer = parser.add_mutually_exclusive_group(required=True)
    answerer.add_argument("--command", help="a shell command that answers its standard input")
    answerer.add_argument("--url", help="an OpenAI-compatible base address; OPENAI_API_KEY is sent")
    parser.add_argument("--model", required=True, help="for --url, and for the report")
    parser.add_argument("--docs", action="store_true", help="rewrite the table of docs/agents.md")
    return parser.parse_args()


def _answer(flags: argparse.Namespace, prompt: str, folder: Path) -> str:
    if flags.command:
        environment = os.environ | {"LOREDB_HOOKS": "off"}  # the command may be an agent with hooks
        return subprocess.check_output(
            flags.command,
            shell=True,
            input=prompt,
            text=True,
            cwd=folder,
            env=environment,
            timeout=TIMEOUT_S,
        )
    body = {"model": flags.model, "messages": [{"role": "user", "content": prompt}]}
    headers = {
        "Content-Type": "application/json",
        "Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', '')}",
    }
    request = Request(
        f"{flags.url.rstrip('/')}/chat/completions", json.dumps(body).encode(), headers
    )
    with urlopen(request, timeout=TIMEOUT_S) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


def _run(flags: argparse.Namespace, server: Deployment, scratch: Path) -> Counter[str]:
    passed: Counter[str] = Counter()
    for number, (lesson, question) in enumerate(TASKS.items()):
        word = "".join(secrets.choice("bdfgklmnprtvz") + secrets.choice("aeiou") for _ in range(3))
        value = word if "{word}" in lesson else str(1100 + secrets.randbelow(8000))
        (folder := scratch / f"task{number}").mkdir()
        teaching, asking = (
            HostSession(scratch / "home", folder, port=server.port) for _ in range(2)
        )
        teaching.converse(
            {"role": "user", "text": lesson.format(word=value, number=value)},
            {"role": "assistant", "text": "Understood."},
        )
        context = asking.context("SessionStart") + asking.context(
            "UserPromptSubmit", prompt=question
        )
        passed["injected"] += value in context
        for arm, prompt in (("with", f"{context}\n\n{question}"), ("without", question)):
            passed[arm] += value in _answer(flags, prompt, folder).lower().replace(",", "")
    return passed


def main() -> None:
    flags = _flags()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Deployment(Path(scratch), "serve").running() as server,
    ):
        wait_until_embedded(Client(port=server.port))
        try:
            passed = _run(flags, server, Path(scratch))
        except (OSError, subprocess.SubprocessError, LookupError, ValueError) as error:
            raise SystemExit(f"the model did not answer: {error}") from None
    headings = "Model", "Tasks", "The fact was injected", "Right with memory", "Right without"
    show(
        markdown := table(
            headings,
            [(flags.model, len(TASKS), *(passed[k] for k in ("injected", "with", "without")))],
        )
    )
    if flags.docs:
        rewrite_section("agents.md", "tasks", markdown)


main()
