"""What has happened to the code that a memory cites."""

from loredb.model.citations import MAX_FILES
from loredb_agent import Json
from loredb_agent.git.checkout import Checkout

MAX_FILES_MARKED = 3
MAX_MARK_CHARS = 200


def marks_of(record: Json, checkout: Checkout) -> list[str]:
    """List a memory's warnings: which of its files have changed, and if its branch is unmerged."""
    code = record.get("metadata", {}).get("code")
    if not (isinstance(code, dict) and isinstance(code.get("files"), dict)):
        return []
    files = code["files"]
    commit = str(code.get("commit"))
    marks = []
    for path, cited_hash in list(files.items())[:MAX_FILES]:
        if changes := _changes_to(path, cited_hash, commit, checkout):
            marks.append(f"{path}: {', '.join(changes)}")
    marks = marks[:MAX_FILES_MARKED]

    branch = code.get("branch")
    is_of_another_branch = branch and branch != checkout.head[1]
    # A squashed branch is no ancestor either, but its files are as it left them.
    if is_of_another_branch and (marks or not files) and checkout.lacks(commit):
        marks.append(f"from an unmerged branch, {branch}")
    return [" ".join(mark.split())[:MAX_MARK_CHARS] for mark in marks]


def marked(context: str, records: list[Json], checkout: Checkout) -> str:
    """Give a recall's context with each of these records' marks after its label."""
    records_by_opening = {f"- [#{record['id']},": record for record in records}
    lines = context.split("\n")
    for number, line in enumerate(lines):
        record = records_by_opening.get(line[: line.find(",") + 1])
        marks = marks_of(record, checkout) if record else []
        if marks:
            label, _, text = line.partition("] ")
            lines[number] = f"{label}] ({'; '.join(marks)}) {text}"
    return "\n".join(lines)


def _changes_to(path: str, cited_hash: str, commit: str, checkout: Checkout) -> list[str]:
    """Say what has become of one file since a memory cited it at a commit."""
    changes = []
    present_path = checkout.inside(path)
    if not present_path:
        present_path = checkout.renamed(path, commit)
        if not present_path:
            return ["file is gone"]
        changes.append(f"now {present_path}")
    hashes = checkout.hashes(present_path) if cited_hash else []
    if hashes and cited_hash not in hashes:
        changes.append("this file has changed since")
    return changes
