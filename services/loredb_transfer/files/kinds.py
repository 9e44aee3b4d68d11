"""The kinds of file, as their names tell them."""

from pathlib import PurePath

from loredb_transfer.files import json_file

MARKUP = (".md", ".markdown", ".mdc", ".mdx", ".rst")
PLAIN_TEXT = (".txt",)
RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
CSV = (".csv", ".tsv")
WORKBOOK = ".xlsx"
DATABASE = ".db"
ARCHIVE = ".zip"
READABLE = (*MARKUP, *PLAIN_TEXT, *CSV, WORKBOOK, *json_file.SUFFIXES, DATABASE, ARCHIVE)
# Documents that a repository may have, which are counted as skipped there. Its code is not.
OTHER_DOCUMENTS = (*PLAIN_TEXT, *CSV, WORKBOOK, ".adoc", ".org", ".pdf", ".docx", ".odt", ".xls")
# The files whose dates, renames and deletions are looked up in git.
FOLLOWED_PATTERNS = tuple(f"*{end}" for end in (*READABLE, *RULE_FILES))


def is_markup(path: PurePath) -> bool:
    """Tell whether this is a kind of document that is taken from a repository unasked."""
    return path.suffix.lower() in MARKUP or path.name in RULE_FILES


def is_document(path: PurePath) -> bool:
    """Tell whether this is read as sections."""
    return is_markup(path) or path.suffix.lower() in PLAIN_TEXT


def is_rule(path: PurePath) -> bool:
    """Tell whether this is one of the hosts' rule files, which may be for some files only."""
    is_in_a_rule_folder = not {"rules", ".clinerules"}.isdisjoint(path.parts[:-1])
    return is_in_a_rule_folder or path.name.lower().endswith((".mdc", ".instructions.md"))
