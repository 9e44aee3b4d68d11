"""How a memory says which code it is about: `metadata.code`, and a tag for each file.

{"code": {"commit": HEX, "branch": NAME, "files": {PATH: GIT_BLOB_ID}}}

A note about a command has a tag for that too, such as "run:git push".
"""

import re
from collections.abc import Mapping
from typing import Any

from loredb.model.limits import MAX_TAG_BYTES, MAX_TAGS

MAX_FILES = 8
COMMAND = "run:"
RULE_FOR_FILES = "rule:globs"  # the tag of an imported rule whose `metadata.globs` says for which
MAX_COMMAND_WORDS = 4


def file_tag(path: str) -> str:
    """Give the tag of a memory about this file, which is as much of the path's end as fits."""
    tag = path.encode(errors="replace")[-MAX_TAG_BYTES:].decode(errors="ignore")
    return tag if tag.isprintable() else ascii(tag)[-MAX_TAG_BYTES:]


def citation(
    files: Mapping[str, str], commit: str, branch: str
) -> tuple[dict[str, Any], list[str]]:
    """Give the metadata and the tags of a memory about these files, given with their blob ids."""
    cited = dict(list(files.items())[:MAX_FILES])
    if not cited:
        return {}, []
    metadata = {"code": {"commit": commit, "branch": branch, "files": cited}}
    return metadata, [file_tag(path) for path in cited]


def command_tag(command: str) -> str | None:
    """Give the tag of a note about this command, which is its first few words."""
    tags = _prefix_tags(command)
    return tags[-1] if tags else None


def command_tags(line: str) -> list[str]:
    """Give every tag that a note about one of a shell line's commands could have."""
    # What is quoted or in a here-document is an argument, whatever it looks like.
    line = re.sub(r"""<<.*|"[^"]*"|'[^']*'""", " ? ", line[:4000], flags=re.DOTALL)
    commands = re.split(r"[;&|\n()]+", line)
    tags = (tag for command in commands for tag in _prefix_tags(command))
    return list(dict.fromkeys(tags))[:MAX_TAGS]


def _prefix_tags(command: str) -> list[str]:
    """Give a tag for a command's first word, its first two, and so on while they are plain."""
    # Variables, `sudo` and `time` stand before the command itself.
    words = re.sub(r"^\s*(?:\w+=\S*\s+|sudo\s+|time\s+)*", "", command).split()
    tags: list[str] = []
    for word in words[:MAX_COMMAND_WORDS]:
        tag = f"{tags[-1]} {word}" if tags else COMMAND + word
        if len(tag) > MAX_TAG_BYTES or not re.fullmatch(r"[\w./:@+=-]+", word, re.ASCII):
            break
        tags.append(tag)
    return tags
