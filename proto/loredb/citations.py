"""How a memory says which code it is about: `metadata.code`, and a tag for each file.

{"code": {"commit": HEX, "branch": NAME, "files": {PATH: GIT_BLOB_ID}}}
"""

from collections.abc import Mapping
from typing import Any

from loredb.limits import MAX_TAG_BYTES

MAX_FILES = 8


def file_tag(path: str) -> str:
    tag = path.encode(errors="replace")[-MAX_TAG_BYTES:].decode(errors="ignore")
    return tag if tag.isprintable() else ascii(tag)[-MAX_TAG_BYTES:]


def citation(
    files: Mapping[str, str], commit: str, branch: str
) -> tuple[dict[str, Any], list[str]]:
    """The metadata and the tags."""
    cited = dict(list(files.items())[:MAX_FILES])
    code = {"code": {"commit": commit, "branch": branch, "files": cited}}
    return code if cited else {}, list(map(file_tag, cited))
