"""Showing an import's progress, and the account that it ends with."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from loredb.model.errors import LoreError
from loredb_cli.terminal.output import plain
from loredb_transfer.destination.account import MAX_EXAMPLES, OUTCOMES, SIDE_EFFECTS, Account
from loredb_transfer.destination.progress import Progress

MAX_ENCODINGS_SHOWN = 20
_ALWAYS_SHOWN = ("added", "unchanged", "refused")


@contextmanager
def watched(progress: Progress, account: Account) -> Iterator[None]:
    """Show a bar on a terminal. If the import is stopped midway, its account says by what."""
    columns = (
        bars.TextColumn("Importing"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.DownloadColumn(),
        bars.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    is_unseen = not sys.stderr.isatty()
    with bars.Progress(*columns, console=console, transient=True, disable=is_unseen) as bar:
        task = bar.add_task("", total=None)
        progress.show = lambda done, total: bar.update(task, completed=done, total=total)
        try:
            yield
        except KeyboardInterrupt:
            account.stopped_by = "Ctrl-C"
        except LoreError as error:
            if account.read == account.counts["skipped"]:  # nothing has been sent to account for
                raise
            account.stopped_by = error.message


def print_account(account: Account) -> None:
    """Print each fault and reason on standard error, and then the counts."""
    for line in _explanations(account):
        print(plain(line), file=sys.stderr)
    counts = account.counts
    outcomes = (name for name in OUTCOMES if counts[name] or name in _ALWAYS_SHOWN)
    summary = f"{account.read:,} read: " + ", ".join(
        f"{counts[name]:,} {name}" for name in outcomes
    )
    for name in filter(counts.__getitem__, SIDE_EFFECTS):
        summary += f"; {counts[name]:,} {name}"
    print(f"A dry run: {summary}" if account.is_dry_run else summary)


def _explanations(account: Account) -> Iterator[str]:
    for (kind, cause), reason in sorted(account.reasons.items(), key=lambda each: each[0][0]):
        places = ", ".join(reason.places)
        if len(reason.places) == MAX_EXAMPLES < reason.count:
            places += ", …"
        if kind == "note":
            yield f"Note: {cause} ({reason.count:,}: {places})"
        else:
            yield f"{reason.count:,} {kind}: {cause} ({places})"
    for name, encoding in list(account.encodings.items())[:MAX_ENCODINGS_SHOWN]:
        yield f"Read {name} as {encoding}. If that is wrong, import it again with --encoding."
    if (unshown := len(account.encodings) - MAX_ENCODINGS_SHOWN) > 0:
        yield f"{unshown:,} more files are not UTF-8; --json lists them."
    yield from account.faults
    if account.stopped_by:
        yield f"Stopped: {account.stopped_by}. Run the same command again to bring in the rest."
