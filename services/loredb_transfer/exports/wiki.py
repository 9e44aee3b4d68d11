"""The wiki as Markdown files. It replaces the pages that it wrote before, and no others."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from loredb.model.errors import StartupError
from loredb_transfer.exports.cells import iso_date

MARK = "<!-- Written by `loredb wiki`. Correct the memories, not this page. -->"
_CODE = re.compile(r"((?<!`)`[^`]+`(?!`))")
_MARKUP = re.compile(r"[\\`*\[\]<>&~|#$!]|(?<!\w)_|_(?!\w)|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def write_wiki(wiki: dict[str, Any], title: str, folder: Path) -> None:
    """Write a file for each page and a README.md, and remove the pages that are no more."""
    files = {page["file"]: _page(page) for page in wiki["pages"]}
    files["README.md"] = _index(wiki, title)
    try:
        ours = {path.name for path in folder.glob("*.md") if _is_ours(path)}
        for name in files:
            if Path(name).name != name or (name not in ours and (folder / name).exists()):
                raise StartupError(
                    f"{folder / name} is not a page of the wiki: choose another folder"
                )
        folder.mkdir(parents=True, exist_ok=True)
        for name, lines in files.items():
            (folder / name).write_text("\n".join((MARK, *lines, "")), encoding="utf-8")
        for name in ours - files.keys():
            (folder / name).unlink()
    except OSError as error:
        raise StartupError(f"cannot write to {folder}: {error.strerror}") from None


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return MARK.encode() in file.read(len(MARK) + 3)  # an editor may have added a BOM


def _index(wiki: dict[str, Any], title: str) -> list[str]:
    lines = [f"# {_text(title)}", ""]
    if wiki["profile"]:
        lines += [_text(wiki["profile"]), ""]
    for page in wiki["pages"]:
        count = sum(len(section["records"]) for section in page["sections"])
        lines.append(f"- [{_text(page['area'])}]({quote(page['file'])}) ({count})")
    if not wiki["pages"]:
        lines.append("There are no shared facts or procedures yet.")
    return lines


def _page(page: dict[str, Any]) -> list[str]:
    lines = [f"# {_text(page['area'])}"]
    if "overview" in page:
        lines += ["", *map(_sentence, page["overview"]["sentences"])]
    for section in page["sections"]:
        lines += ["", f"## {section['title']}", ""]
        for record in section["records"]:
            cited = [
                f"memory {record['id']}",
                iso_date(record.get("occurred_at", record["created"])),
                record.get("author"),
                record.get("source"),
            ]
            lines.append(f"- {_text(record['data'])} ({_text(', '.join(filter(None, cited)))})")
    return lines


def _sentence(sentence: dict[str, Any]) -> str:
    noun = "memory" if len(sentence["notes"]) == 1 else "memories"
    return f"{_text(sentence['text'])} ({noun} {', '.join(map(str, sentence['notes']))})"


def _text(text: str) -> str:
    """Give one line that renders as it reads, but for its code spans."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    parts = _CODE.split(line)
    parts[::2] = (_MARKUP.sub(r"\\\g<0>", part) for part in parts[::2])
    return "".join(parts)
