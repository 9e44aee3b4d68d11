"""The fields between two lines of dashes at the top of a Markdown file."""

import re
from typing import NamedTuple

import yaml

from loredb_agent.git.globs import MAX_GLOBS

MAX_CHARS = 20_000
_FIELD = re.compile(r"([\w-]+)[ \t]*:(?![^ \t])")
_BRACES = re.compile(r"\{([^{}]*)\}")


class FrontMatter(NamedTuple):
    """Each field's values, by its name in lower case. A field that is not a list has one."""

    fields: dict[str, list[str]]

    def text(self, *names: str) -> str:
        """Give the first of these fields that has a value."""
        return next((", ".join(self.fields[name]) for name in names if self.fields.get(name)), "")

    def words(self, *names: str) -> list[str]:
        """Give the values of all these fields, whether they are lists or have commas."""
        values = (value for name in names for value in self.fields.get(name, ()))
        return [word.strip() for value in values for word in value.split(",") if word.strip()]

    def globs(self) -> list[str]:
        """Give the patterns of the files that a rule is for, or nothing if it is for all."""
        if self.text("alwaysapply").lower() == "true" or self.text("trigger") == "always_on":
            return []
        written = (glob for name in ("globs", "applyto", "paths") for glob in self._globs_in(name))
        globs = list(dict.fromkeys(written))
        return [] if {"**", "**/*", "*"} & set(globs) else globs[:MAX_GLOBS]

    def _globs_in(self, name: str) -> list[str]:
        patterns = [each for value in self.fields.get(name, ()) for each in _split_globs(value)]
        return [glob for pattern in patterns for glob in _expanded(pattern)]


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """Give a file's front matter, and the rest. Prose between two rules is not front matter."""
    lines = text.lstrip()[:MAX_CHARS].split("\n")
    marks = [index for index, line in enumerate(lines) if line.rstrip() in ("---", "...")]
    if marks[:1] != [0] or len(marks) < 2:
        return FrontMatter({}), text
    entries: list[list[str]] = []
    for line in lines[1 : marks[1]]:
        if _FIELD.match(line):
            entries.append([line])
        elif entries and (line[:1] in " \t#]" or line.startswith("- ")):
            entries[-1].append(line)
        elif line.strip() and not (line.startswith("#") and lines[1].strip()):
            return FrontMatter({}), text
    if not entries:
        return FrontMatter({}), text
    fields = dict(_field("\n".join(entry)) for entry in entries)
    length = sum(len(line) + 1 for line in lines[: marks[1] + 1])
    return FrontMatter(fields), text.lstrip()[length:]


def _field(entry: str) -> tuple[str, list[str]]:
    """Read one field by itself, as hosts accept much that is not YAML, such as `globs: **/*.ts`."""
    name, _, written = entry.partition(":")
    try:
        (value,) = yaml.load(entry, yaml.BaseLoader).values()  # which makes nothing but text
    except (yaml.YAMLError, ValueError, RecursionError):
        value = None
    if isinstance(value, str):
        value = [value]
    elif not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        lines = written.strip().removeprefix("[").removesuffix("]").split("\n")
        value = [line.strip().removeprefix("- ") for line in lines]
    return name.strip().lower(), [each.strip() for each in value if each.strip()]


def _split_globs(value: str) -> list[str]:
    """Split at the commas that are outside of braces."""
    hidden = _BRACES.sub(lambda braces: braces[0].replace(",", "\0"), value)
    globs = (part.replace("\0", ",").strip(" \"'") for part in hidden.split(","))
    return list(filter(None, globs))


def _expanded(pattern: str) -> list[str]:
    """Write out the choices in braces: `*.{ts,tsx}` is `*.ts` and `*.tsx`."""
    globs = [pattern]
    while braces := _BRACES.search(globs[0]):
        choices = braces[1].split(",")
        globs = [glob.replace(braces[0], choice, 1) for glob in globs for choice in choices]
        globs = globs[:MAX_GLOBS]
    return globs
