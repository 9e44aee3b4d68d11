"""Measures redaction on a folder of real sessions, as bench.sessions takes."""

import argparse
from pathlib import Path
from random import Random

from bench.harness.tables import publish
from bench.redaction.made_up import FORMS, UNLABELLED
from bench.redaction.measure import changes, misses
from bench.redaction.sentences import messages_of
from bench.sessions.corpus import SET_ASIDE
from loredb_agent.redaction import redact

parser = argparse.ArgumentParser("python -m bench.redaction", description=__doc__)
parser.add_argument("data", type=Path, help="a folder with a folder for each project")
parser.add_argument("--times", type=int, default=200, help="how often each form is planted")
parser.add_argument("--seed", type=int, default=0)
output = parser.add_mutually_exclusive_group()
output.add_argument(
    "--tune", action="store_true", help="skip the projects set aside, and list every mistake"
)
output.add_argument("--docs", action="store_true", help="rewrite the tables in the docs")
flags = parser.parse_args()
page = "redaction.md" if flags.docs else None

projects = sorted(path for path in flags.data.iterdir() if path.is_dir())
groups = {"Used for tuning": [each for each in projects if each.name not in SET_ASIDE]}
if not flags.tune:
    groups["Set aside"] = [each for each in projects if each.name in SET_ASIDE]

rows: list[tuple[object, ...]] = []
unchanged: list[str] = []
for title, group in groups.items():
    is_changed = changes(message for project in group for message in messages_of(project))
    changed = [sentence for sentence in is_changed if is_changed[sentence]]
    unchanged += [sentence for sentence in is_changed if not is_changed[sentence]]
    rate = 1000 * len(changed) / max(len(is_changed), 1)
    rows.append((f"{title} ({len(group)})", f"{len(is_changed):,}", len(changed), f"{rate:.2f}"))
    if flags.tune:
        for sentence in changed:
            print(f"was: {sentence}\nnow: {redact(sentence)}\n")
publish(page, "changed", ("Projects", "Sentences", "Changed", "In 1,000"), rows)

rows = []
random = Random(flags.seed)
for title, forms in (FORMS | {"Random words with no label": UNLABELLED}).items():
    missed = list(misses(forms, unchanged, flags.times, random))
    rows.append((title, len(forms), f"{len(forms) * flags.times:,}", len(missed)))
    if flags.tune:
        for text in missed:
            print(f"missed: {text}")
publish(page, "planted", ("Secrets", "Forms", "Planted", "Missed"), rows)
