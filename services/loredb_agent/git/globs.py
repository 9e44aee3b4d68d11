"""Whether a path matches a rule's pattern, in time that no teammate's pattern can stretch."""

from fnmatch import fnmatchcase

MAX_GLOBS = 64  # of one rule
MAX_GLOB_CHARS = 300


def matches_any(path: str, globs: object) -> bool:
    """Match a rule's `metadata.globs`, which anyone may have set to anything."""
    return isinstance(globs, list) and any(matches(path, str(glob)) for glob in globs[:MAX_GLOBS])


def matches(path: str, glob: str) -> bool:
    """Match from the project's root. `**` is any number of folders, and a folder has its files."""
    if len(glob) > MAX_GLOB_CHARS:
        return False
    names = path.split("/")
    matched = {0}  # how many of the names the pattern so far may have matched
    for part in filter(None, glob.split("/")):
        if part == "**":
            matched = set(range(min(matched), len(names) + 1))
        else:
            left = (count for count in matched if count < len(names))
            matched = {count + 1 for count in left if _is_like(names[count], part)}
        if not matched:
            return False
    return len(names) in matched or not glob.endswith("*")


def _is_like(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)  # a folder may be called [id]
