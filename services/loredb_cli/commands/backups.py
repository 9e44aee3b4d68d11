"""backup, restore and verify."""

import json
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from loredb.model.errors import LoreError, StartupError, invalid
from loredb.runtime import manifest
from loredb.runtime.manifest import Manifest
from loredb.runtime.scheduling import lower_process_priority
from loredb.settings.client import own_data_dir
from loredb.settings.sources import read_config
from loredb_cli.backups.dated import new_dated_name, remove_old_backups
from loredb_cli.backups.download import download_files, download_tar
from loredb_cli.backups.places import Folder, Place
from loredb_cli.backups.remote import Backup, report_stored, shards_of
from loredb_cli.backups.sources import STANDARD_STREAM, unpacked
from loredb_cli.invocation.options import TIME, moment, path_here
from loredb_cli.invocation.session import LONG_S, Session, command, reporting_errors
from loredb_cli.terminal.output import local_time, note

if TYPE_CHECKING:
    from loredb_cli.backups.bucket import Bucket
    from loredb_storage.config import StorageConfig

app = typer.Typer()

_COMPRESSED = (".gz", ".tgz", ".zip", ".zst", ".xz", ".bz2")

Source = Annotated[
    str, typer.Argument(help="A backup, here or at s3://…, or a stopped server's data directory.")
]
KeyFile = Annotated[Path | None, typer.Option(help="If the data is encrypted.")]


@command(app, namespaced=False, timeout_s=LONG_S)
def backup(
    session: Session,
    to: Annotated[
        str | None,
        typer.Argument(
            help="A new folder, s3://BUCKET/PREFIX, a .tar file, or - for a tar on standard output."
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
    """Back up a running server: to this machine or S3, or without TO, to a snapshot beside it."""
    if to is None:
        _take_snapshot(session, name, keep, shard)
        return
    if name:
        raise invalid("--name", "is for a snapshot on the server, so it cannot go with TO")
    home = _place_named(to)
    tar = _tar_named(home)
    if keep and tar:
        raise invalid("--keep", "needs a folder as TO")

    lower_process_priority()  # the server may well be on this machine
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a draft is removed
    dated_name = new_dated_name(home) if keep else ""
    target = home / dated_name
    shards = shards_of(session.client) if shard is None else [shard]
    if tar:
        backups = download_tar(session.client, tar, shards)
    else:
        backups = download_files(session.client, target, shards)
    _tell_the_server(session, backups)
    if keep:
        try:
            remove_old_backups(home, dated_name, keep)
        except StartupError as error:
            raise StartupError(f"{target} is whole, but older backups remain: {error}") from None
    _report_backup(session, target, [each.manifest for each in backups])


def _take_snapshot(session: Session, name: str | None, keep: int | None, shard: int | None) -> None:
    if keep:
        raise invalid("--keep", "needs a folder as TO")
    if shard is not None:
        raise invalid("--shard", "needs TO")
    reply = session.final_call("snapshot", name=name)
    print(f"{reply['record_count']:,} memories are in {reply['snapshot']}, on the server")


def _place_named(text: str) -> "Folder | Bucket":
    """Read an argument that is an S3 URL, or else a path on this machine."""
    if not text.startswith("s3://"):
        return Folder(path_here(text))
    from loredb_cli.backups.bucket import open_bucket

    return open_bucket(text)


def _tar_named(to: Place) -> Path | None:
    """Give the tar that TO asks for, if any, and refuse an archive that cannot be made."""
    suffix = Path(str(to)).suffix
    if suffix in _COMPRESSED:
        raise invalid("TO", "is not compressed for you: pipe `loredb backup -` into a compressor")
    if isinstance(to, Folder):
        return to.path if suffix == ".tar" or to.path == STANDARD_STREAM else None
    if suffix == ".tar":
        raise invalid("TO", "in a bucket, a backup is a folder of objects: leave out .tar")
    return None


def _tell_the_server(session: Session, backups: list[Backup]) -> None:
    """Report each shard's backup as stored. It is no less whole if the server has gone since."""
    for each in backups:
        try:
            report_stored(session.client, each)
        except LoreError as error:
            note(f"the backup is whole, but the server's metrics will not show it: {error}")


def _report_backup(session: Session, target: Place, manifests: list[Manifest]) -> None:
    count = sum(each.record_count for each in manifests)
    size = sum(each.log_size for each in manifests)
    summary = f"Backed up {count:,} memories ({decimal(size)}) to {target}"
    if target == Folder(STANDARD_STREAM):  # standard output holds the tar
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
    with unpacked(_place_named(source), config.data_dir) as folder:
        if until and (folder / manifest.NAME).exists():
            made = Manifest.read(folder).created_ms
            if made < until:
                raise StartupError(f"{source} was made earlier than --at, on {local_time(made)}")
        losses = install(folder, config, until, salvage)
    for loss in losses:
        print(f"Lost: {loss}", file=sys.stderr)
    print(f"Restored into {config.data_dir}")
    _tell_of_autostart(config.data_dir)


def _tell_of_autostart(restored: Path) -> None:
    """Say how to have the server that is started on demand serve a restored directory."""
    saved = read_config()
    if (
        saved.get("client", {}).get("autostart")
        and own_data_dir(saved).resolve() != restored.resolve()
    ):
        setting = f'data_dir = "{restored.resolve()}"'
        note(f"to serve it on demand, put {setting} under [server], and run `loredb service stop`")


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

    with unpacked(_place_named(source), None) as folder:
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
        contents = f"{report.memories:,} memories in {report.versions:,} versions"
        print(f"Sound: {contents}, counting every collection")
    raise typer.Exit(bool(report.faults))


def _storage_config(data_dir: Path | None, key_file: Path | None) -> "StorageConfig":
    """Read storage's settings as a server would, with these two flags if they are given."""
    from loredb_server.settings import config_from, read_settings
    from loredb_storage.config import StorageConfig

    given = {"--data-dir": data_dir, "--encryption-key-file": key_file}
    arguments = [f"{flag}={value}" for flag, value in given.items() if value]
    return config_from(StorageConfig, read_settings("storage", arguments))
