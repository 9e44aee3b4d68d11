"""What has happened to the code that a memory cites."""

from typing import Any

from loredb.model.citations import MAX_FILES
from loredb_agent.git.checkout import Checkout

MAX_NAMED = 3


def marks_of(record: dict[str, Any], checkout: Checkout) -> list[str]:
    code = record.get("metadata", {}).get("code")
    if not (isinstance(code, dict) and isinstance(files := code.get("files"), dict)):
        return []
    commit, branch, marks = str(code.get("commit")), code.get("branch"), []
    for path, known in list(files.items())[:MAX_FILES]:
        here = checkout.inside(path)
        if not (now := here or checkout.renamed(path, commit)):
            marks.append(f"{path}: file is gone")
            continue
        hashes = checkout.hashes(now) if known else []
        news = [f"now {now}"] * (not here) + ["this file has changed since"] * bool(
            hashes and known not in hashes
        )
        marks += [f"{path}: {', '.join(news)}"] * bool(news)
    marks = marks[:MAX_NAMED]
    # A squashed branch is no ancestor either, but its files are as it left them.
    if branch and branch != checkout.head[1] and (marks or not files) and checkout.lacks(commit):
        marks.append(f"from an unmerged branch, {branch}")
    return [" ".join(mark.split())[:200] for mark in marks]


def marked(context: str, records: list[dict[str, Any]], checkout: Checkout) -> str:
    """Each note's marks go after its label."""
    lines = context.split("\n")
    by_start = {f"- [#{record['id']},": record for record in records}
    for number, line in enumerate(lines):
        if (record := by_start.get(line[: line.find(",") + 1])) and (
            marks := marks_of(record, checkout)
        ):
            label, _, text = line.partition("] ")
            lines[number] = f"{label}] ({'; '.join(marks)}) {text}"
    return "\n".join(lines)
