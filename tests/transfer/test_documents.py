"""Reading a document into sections."""

import pytest

from loredb_agent.git.globs import matches
from loredb_transfer.documents.cutting import MAX_PART_CHARS
from loredb_transfer.documents.sections import read_document
from loredb_transfer.documents.status import IN_FORCE, NO_LONGER_IN_FORCE

DECISION = "\n\n## Decision\n\nWe use SQS."


def bodies(text, **options):
    return [(each.title, each.body) for each in read_document(text, **options)[1]]


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("# 1. Queue\n\n## Status\n\nSuperceded by [2](0002.md)", NO_LONGER_IN_FORCE),
        ("# Queue\n## Status\n\nAccepted\n\nSuperseded by ADR 7", NO_LONGER_IN_FORCE),
        ("# Queue\n## Status\n\nAccepted, then superseded by ADR 7", NO_LONGER_IN_FORCE),
        ("# Queue\n## Status\n\n~~Accepted~~ Superseded", NO_LONGER_IN_FORCE),
        ("# Queue\n\n| Date | Status |\n|-|-|\n| 2020 | Superseded |", NO_LONGER_IN_FORCE),
        ("# Queue\n\n| | |\n|-|-|\n| **Status** | Deprecated |\n| By | x |", NO_LONGER_IN_FORCE),
        ("# Queue\n\n* Status: rejected\n* Date: 2020-01-02", NO_LONGER_IN_FORCE),
        ("# Queue\n\n**Status:** ❌ Rejected", NO_LONGER_IN_FORCE),
        ("# Queue\n\n## Status: Deprecated", NO_LONGER_IN_FORCE),
        ('---\nstatus: "superseded by ADR-0123"\n---\n# Queue', NO_LONGER_IN_FORCE),
        ("---\nstatus: proposed\n---\n# Queue", "proposed"),
        ("---\nstatus: on hold\n---\n# Queue", "on hold"),
        ("---\nstatus: Waiting for legal\n---\n# Queue", "waiting for legal"),
        ("# Queue\n\n## Status\n\nProposed", "proposed"),
        ("# Queue\n\n## Status\n\nAccepted\n\nSupercedes [1](0001.md)", IN_FORCE),
        ("# Queue\n\n## Status\n\n~~Rejected~~ Accepted", IN_FORCE),
        ("# Queue\n\n## Status\n\nAccepted, partly superseded by ADR 7", IN_FORCE),
        ("# Queue\n\n```yaml\nstatus: rejected\n```", IN_FORCE),
        ("# Queue\n\nStatus `rejected` means that it bounced.\n\n## Status\n\nAccepted", IN_FORCE),
        ("# Index\n\n| ADR | Status |\n|-|-|\n| 1 | Superseded |\n| 2 | Accepted |", IN_FORCE),
        ("# Log\n\n## Use Redis\n\nStatus: rejected", IN_FORCE),
        ("# Queue\n## Status\nThis ADR has been superseded by ADR 7.", NO_LONGER_IN_FORCE),
        (
            "# Queue\n## Status\n- 2020-01-02: Accepted\n- 2021-03-01: Deprecated",
            NO_LONGER_IN_FORCE,
        ),
        ("# Queue\n## Status\n- [ ] Accepted\n- [x] Superseded", NO_LONGER_IN_FORCE),
        ("# Queue\n## Status\n- [x] Accepted\n- [ ] Deprecated", IN_FORCE),
        ("# Queue\n## Status\nAccepted\n\nReplaced the older cron approach", IN_FORCE),
        ("# Payments\n## Status\n- `rejected`: card declined\n- pending: not yet", IN_FORCE),
        ("# Guide\n\nStatus: proposed, accepted, deprecated or superseded by X", IN_FORCE),
        ("# Tool\n\n## Status\n\nIt mostly works.", IN_FORCE),
    ],
)
def test_a_decision_has_its_true_status(head, status):
    assert read_document(head + DECISION)[1][-1].status == status


def test_only_real_comments_and_front_matter_are_left_out():
    text = (
        "---\n\nDeploys freeze on Fridays.\n\n---\n# A\nOpen with `<!--`.\n# B\nKept.<!-- no -->\n"
    )
    text += "\n<!-- nor\n\nthis -->\n\n- an item <!-- nor\n  this -->\n# C\nClose with `-->`.\n\n"
    text += "[//]: # (no)\n[guide]: docs/guide.md\n# D"
    assert bodies(text) == [
        ("", "Deploys freeze on Fridays."),
        ("A", "Open with `<!--`."),
        ("B", "Kept.\n- an item "),
        ("C", "Close with `-->`.\n[guide]: docs/guide.md"),
        ("D", ""),
    ]


@pytest.mark.parametrize(
    ("field", "globs"),
    [
        ("globs: db/**/*.sql", ["db/**/*.sql"]),
        ("globs: **/*.{ts,tsx}, *.js", ["**/*.ts", "**/*.tsx", "*.js"]),
        ('globs: ["a/*", "b/*"]', ["a/*", "b/*"]),
        ("globs: [*.a, *.b]", ["*.a", "*.b"]),
        ('paths:\n  - "ui/**"\n  - **/*.css', ["ui/**", "**/*.css"]),
        ('applyTo: "**"', []),
        ("globs: *.py\nalwaysApply: true", []),
        ("globs:", []),
    ],
)
def test_a_rule_has_its_globs_though_they_are_not_yaml(field, globs):
    front_matter, sections = read_document(
        f"---\ndescription: Note: a rule\n{field}\n---\nBe kind."
    )
    assert (front_matter.globs(), sections[0].body) == (globs, "Note: a rule\nBe kind.")


@pytest.mark.parametrize(
    ("glob", "matched", "other"),
    [
        ("db/**/*.sql", "db/1.sql", "x/db/1.sql"),
        ("db/**/*.sql", "db/m/n/1.sql", "db/1.sqlite"),
        ("ui/*", "ui/a.css", "ui/deep/a.css"),
        ("ui/", "ui/deep/a.css", "uix/a.css"),
        ("app/[id]/*.ts", "app/[id]/page.ts", "app/x/page.ts"),
    ],
)
def test_a_glob_matches_as_the_hosts_mean_it(glob, matched, other):
    assert (matches(matched, glob), matches(other, glob)) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "部署在星期五冻结" * 1125,
        "One more line\n" * 8000,
        f"| A | B |\n|-|-|\n| x | {'word ' * 4200} |",
    ],
    ids=["Chinese", "lines", "cell"],
)
def test_a_long_block_is_cut_and_nothing_of_it_is_lost(text):
    parts = [body for _, body in bodies(text)]
    assert max(map(len, parts)) <= MAX_PART_CHARS + 1
    kept = "".join(part.removeprefix("| A | B |\n|---|---|") for part in parts)
    assert "".join(kept.split()) == "".join(text.removeprefix("| A | B |\n|-|-|").split())


def test_a_table_is_cut_between_rows_and_each_part_has_the_header():
    rows = [f"| service {number} | port {8000 + number} |" for number in range(400)]
    parts = [body.split("\n") for _, body in bodies("\n".join(["| Name | Port |", "|-|-|", *rows]))]
    assert len(parts) > 5
    assert {part[0] for part in parts} == {"| Name | Port |"}
    assert [row for part in parts for row in part[2:]] == rows


def test_restructured_text_has_sections_and_runs_no_directive(tmp_path):
    (tmp_path / "secret").write_text("Leaked\n======\n")
    text = (
        "======\nQueues\n======\n\n:Status: Superseded\n\n.. _why:\n\nWhy\n---\n\nIt is cheap::\n\n"
    )
    text += f"    a\n    ===\n\n.. include:: {tmp_path}/secret\n\n.. autoclass:: Queue\n"
    _, sections = read_document(text, is_restructured=True)
    assert [each.title for each in sections] == ["Queues", "Queues › Why"]
    assert sections[1].status == NO_LONGER_IN_FORCE
    assert sections[1].body.startswith("It is cheap::\n    a\n    ===\n.. include::")
    assert sections[1].body.endswith(".. autoclass:: Queue")
