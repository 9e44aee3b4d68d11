"""backup, restore and verify."""

import json
import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from loredb.model.errors import StartupError, invalid
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb.runtime.scheduling import lower_process_priority
from loredb_cli.backups.download import download_folder, download_tar
from loredb_cli.backups.remote import shards_of
from loredb_cli.backups.sources import STANDARD_STREAM, unpacked
from loredb_cli.invocation.options import TIME, moment, path_here
from loredb_cli.invocation.session import LONG_S, Session, command, reporting_errors
from loredb_cli.terminal.output import (
    local_time,
)
from loredb_server.settings import config_from, read_settings
from loredb_storage.config import StorageConfig

app = typer.Typer()

_COMPRESSED = (".gz", ".tgz", ".zip", ".zst", ".xz", ".bz2")

Source = Annotated[
    Path, typer.Argument(parser=path_here, help="A backup, or a stopped server's data directory.")
]
KeyFile = Annotated[Path | None, typer.Option(help="If the data is encrypted.")]


@command(app, namespaced=False, timeout_s=LONG_S)
def backup(
    session: Session,
    to: Annotated[
        Path | None,
        typer.Argument(
            parser=path_here, help="A new folder, a .tar file, or - for a tar on standard output."
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="For a snapshot that stays on the server.")
    ] = None,
    keep: Annotated[
        int | None, typer.Option(min=1, help="Make a dated folder inside TO, and keep this many.")
    ] = None,
    shard: Annotated[int | None, typer.Option(min=0, help="Of a cluster; otherwise each.")] = None,
) -> None:
    """Back up a running server: to this machine, or without TO, to a snapshot beside its data."""
    is_tar = to is not None and (to.suffix == ".tar" or to == STANDARD_STREAM)
    if keep and (to is None or is_tar):
        raise invalid("--keep", "needs a folder as TO")
    if to is None:
        if shard is not None:
            raise invalid("--shard", "needs TO")
        reply = session.final_call("snapshot", name=name)
        print(f"{reply['record_count']:,} memories are in {reply['snapshot']}, on the server")
        return
    if name:
        raise invalid("--name", "is for a snapshot on the server, so it cannot go with TO")
    if to.suffix in _COMPRESSED:
        raise invalid("TO", "is not compressed for you: pipe `loredb backup -` into a compressor")

    lower_process_priority()  # the server may well be on this machine
    target = _dated_folder_in(to) if keep else to
    shards = shards_of(session.client) if shard is None else [shard]
    download = download_tar if is_tar else download_folder
    manifests = download(session.client, target, shards)
    if keep:
        _remove_old_backups(to, keep)
    _report_backup(session, target, manifests)


def _dated_folder_in(folder: Path) -> Path:
    """Name a backup by the present second, and wait for the next if a quick one has taken it."""
    while True:
        dated = folder / time.strftime("backup-%Y%m%dT%H%M%SZ", time.gmtime())
        if not dated.exists():
            return dated
        time.sleep(0.1)


def _remove_old_backups(folder: Path, keep: int) -> None:
    """Remove all but the latest dated backups. A folder with no manifest is none, and stays."""
    backups = [each for each in folder.glob("backup-*Z") if any(each.rglob(manifest.NAME))]
    for old in sorted(backups)[:-keep]:
        shutil.rmtree(old)


def _report_backup(session: Session, target: Path, manifests: list[Manifest]) -> None:
    count = sum(each.record_count for each in manifests)
    size = sum(each.log_size for each in manifests)
    summary = f"Backed up {count:,} memories ({decimal(size)}) to {target}"
    if target == STANDARD_STREAM:  # standard output holds the tar
        print(summary, file=sys.stderr)
        return
    described = [asdict(each) for each in manifests]
    details = {"shards": described} if len(described) > 1 else described[0]
    session.exit_if_json({"ok": True, "backup": str(target)} | details)
    print(summary)


@app.command()
@reporting_errors
def restore(
    source: Source,
    data_dir: Annotated[
        Path | None, typer.Option(parser=path_here, help="An empty one; else the server's usual.")
    ] = None,
    at: Annotated[str | None, typer.Option(help=f"Undo what came later. {TIME}")] = None,
    salvage: Annotated[
        bool, typer.Option("--salvage", help="Of a damaged source, save what can be read.")
    ] = False,
    encryption_key_file: KeyFile = None,
) -> None:
    """Make a data directory from a backup. It needs no server."""
    from loredb_storage.backup.restore import restore as install

    config = _storage_config(data_dir, encryption_key_file)
    until = moment("--at", at)
    with unpacked(source, config.data_dir) as folder:
        if until and (folder / manifest.NAME).exists():
            made = Manifest.read(folder).created_ms
            if made < until:
                raise StartupError(f"{source} was made earlier than --at, on {local_time(made)}")
        losses = install(folder, config, until, salvage)
    for loss in losses:
        print(f"Lost: {loss}", file=sys.stderr)
    print(f"Restored into {config.data_dir}")


@app.command()
@reporting_errors
def verify(
    source: Source,
    encryption_key_file: KeyFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Read every byte, and exit with 1 if any is damaged. It changes nothing."""
    from loredb_storage.backup.verify import verify as examine
    from loredb_storage.disk.codec import codec_for

    with unpacked(source, None) as folder:
        config = _storage_config(None, encryption_key_file)
        report = examine(folder, codec_for(config.encryption_key_file))
    if as_json:
        print(json.dumps({"ok": not report.faults} | asdict(report)))
    elif report.faults:
        for fault in report.faults:
            print(f"Damaged: {fault}")
        print(
            f"Restore a backup, or save the rest: loredb restore --salvage {source} --data-dir NEW"
        )
    else:
        print(f"Sound: {report.memories:,} memories in {report.versions:,} versions")
    raise typer.Exit(bool(report.faults))


def _storage_config(data_dir: Path | None, key_file: Path | None) -> StorageConfig:
    """Read storage's settings as a server would, with these two flags if they are given."""
    given = {"--data-dir": data_dir, "--encryption-key-file": key_file}
    arguments = [f"{flag}={value}" for flag, value in given.items() if value]
    return config_from(StorageConfig, read_settings("storage", arguments))
