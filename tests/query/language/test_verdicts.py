"""What the words of two statements make certain, and what they do not."""

import pytest

from loredb_query.language.verdicts import Verdict, compare, is_certain

QUEUE = "Use Redis for the job queue"
PNPM = "From now on, use pnpm in this repository, never npm."


@pytest.mark.parametrize(
    "texts",
    [
        (QUEUE, "drop Redis, use SQS"),
        (QUEUE, "Use SQS instead of Redis for the job queue"),
        ("The retry limit is 10", "We raised the retry limit from 10 to 20"),
        ("Images are built with Docker", "Images are built with Podman rather than Docker"),
        (PNPM, "From now on, use yarn in this repository, never pnpm."),
        (PNPM, "Use npm instead of pnpm in this repository"),
        ("Always use tabs in Go files", "In Go files, use spaces, not tabs."),
        ("Use `black`, not yapf", "Use `ruff`, and don't use `black`"),
    ],
)
def test_a_statement_replaces_what_it_names(texts):
    assert compare(texts).verdict is Verdict.REPLACES
    assert is_certain(texts)


@pytest.mark.parametrize(
    "texts",
    [
        ("Tags are signed", "FYI: the tags are signed!"),
        ("Before a release, run the linter", "Run the linter before a release."),
        ("Don't retry three times", "Do not retry 3 times"),
    ],
)
def test_a_duplicate_differs_only_in_form(texts):
    assert compare(texts).verdict is Verdict.DUPLICATE
    assert is_certain(texts)


@pytest.mark.parametrize(
    "texts",
    [
        (QUEUE, "Maybe use SQS instead of Redis for the job queue"),
        (QUEUE, "Use Memcached instead of Redis for the page cache"),
        ("Use Redis for the job queue and for sessions", "drop Redis, use SQS"),
        ("The staging limit is 10", "We raised the production limit from 10 to 20"),
        ("The editor uses Qt", "The editor moved from Qt 5 to Qt 6"),
        ("The cookie lasts 14 days", "The cookie lasts 30 days"),
        ("Release version 1.2", "Release version 1.3"),
        ("Deploys are allowed on Fridays", "Deploys are not allowed on Fridays"),
        (PNPM, "From now on, use yarn in the docs folder, never pnpm."),
        (PNPM, "From now on, use yarn in this repository, never npm."),
        (PNPM, "Maybe use yarn in this repository, not pnpm"),
        ("Never use pnpm in CI", "Use yarn in CI, not pnpm"),
        ("Use pytest before a commit", "Use tox after a commit, not pytest"),
        ("Use pnpm", "Use yarn, not pnpm exec"),
        ("Use Python 3.11", "Use Python 3.12, not Python 3.11"),
        ("...", "!"),
    ],
)
def test_anything_else_is_left_open(texts):
    assert compare(texts).verdict is Verdict.UNKNOWN
    assert not is_certain(texts)
