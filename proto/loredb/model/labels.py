"""A memory as a line of a prompt, in which only the server's label can look like one.

The hook uses this too, so it imports nothing but the standard library.
"""

import re
from collections.abc import Iterable

_HARMLESS = str.maketrans('[]"［］', "()'()")
_LIKE_A_LABEL = re.compile(r"[\[［](?=\s*#\s*\d+\s*,)")


def labelled(
    memory_id: int,
    date: str,
    text: str,
    *,
    author: str = "",
    rewritten_by: str = "",
    source: str = "",
    marks: Iterable[str] = (),
) -> str:
    """Write a memory as a list item under its label.

    The source is quoted, and the text's later lines are indented.
    """
    parts = [f"#{memory_id}", date]
    if author:
        parts.append(author.translate(_HARMLESS))
    if rewritten_by:
        parts.append(f"rewritten by {rewritten_by.translate(_HARMLESS)}")
    if source:
        parts.append(f'"{source.translate(_HARMLESS)}"')
    label = ", ".join([*parts, *marks])
    escaped = _LIKE_A_LABEL.sub(r"\\\g<0>", text)
    return "\n  ".join(f"- [{label}] {escaped}".splitlines()) + "\n"
