"""A repository's commits: an episode for each whose message gives a reason."""

import re

from loredb.model.citations import citation
from loredb.model.edge_kinds import REVERTS
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import Item
from loredb_transfer.files.git import Commit, Repository

BYTES_A_COMMIT = 500  # what one counts for in the progress
MAX_MESSAGE_CHARS = 4000
MIN_BODY_WORDS = 5
_TRAILER = re.compile(
    r"(?im)^(?:[a-z-]+-(?:by|id|on|session): .*|\(cherry picked from .*|.{0,3}generated with .*)$"
)
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|due to|instead of|otherwise"
    r"|to (?:avoid|prevent|stop|keep|allow))\b|, (?:so|as) "
)


def read(repository: Repository, count: int, importer: Importer) -> None:
    """Import the commits up to HEAD, of which there are `count`."""
    _, branch = repository.project.head()
    # A shallow clone's oldest commits seem to have added every file.
    cut_off = repository.first_commits if repository.is_shallow else []
    done = 0
    with importer.progress.part(count * BYTES_A_COMMIT, lambda: done / count):
        for commit in repository.commits():
            done += 1
            _add(commit._replace(files={}) if commit.id in cut_off else commit, branch, importer)
        importer.flush()


def _add(commit: Commit, branch: str, importer: Importer) -> None:
    place = f"commit {commit.id[:10]}"
    subject, _, body = _TRAILER.sub("", commit.message).strip().partition("\n")
    # Git wraps its prose, and a memory reads better without the breaks.
    body = re.sub(r"(?<=\S)\n(?=[^\s*-])", " ", body.strip())
    reverted = _REVERTED.findall(body)
    if commit.author.endswith("[bot]"):
        importer.account.skip(place, "a commit by a bot")
        return
    if not (len(body.split()) >= MIN_BODY_WORDS or _REASON.search(subject) or reverted):
        importer.account.skip(place, "a commit whose message gives no reason")
        return
    text = f"{subject}\n{body}".strip()
    if len(text) > MAX_MESSAGE_CHARS:
        importer.account.remark("note", place, f"a message cut to {MAX_MESSAGE_CHARS:,} characters")
    content = {
        "type": "episodic",
        "data": text[:MAX_MESSAGE_CHARS],
        "source": place,
        "occurred_at": commit.time_ms,
    }
    metadata, tags = citation(commit.files, commit.id, branch)
    links = [{"origin": f"commit {each}", "kind": REVERTS, "if_present": True} for each in reverted]
    circumstances = {"tags": tags, "metadata": metadata}
    importer.add(Item(place, f"commit {commit.id}", content, None, circumstances, links))
