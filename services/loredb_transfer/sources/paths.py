"""What importing a path takes, as a list of jobs. A fault in one job does not stop the others."""

import codecs
import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from loredb.model.errors import Code, LoreError
from loredb_agent.git.project import Project
from loredb_transfer.files import archives, kinds
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.readers import commits, memory_files, read_file
from loredb_transfer.readers.context import Context
from loredb_transfer.sources.folders import Folder, select
from loredb_transfer.sources.selection import Selection
from loredb_transfer.tables.headers import NoMemoriesError

_UTF_8 = ("utf-8", "utf-8-sig", "ascii")


class Job(NamedTuple):
    """A step of an import."""

    name: str
    size: int  # its part of the progress
    run: Callable[[], None]


@contextmanager
def guarded(name: str, context: Context) -> Iterator[None]:
    """Enter a fault in the account, and leave the importer as it was."""
    importer = context.importer
    namespace = importer.namespace
    try:
        yield
    except (OSError, ValueError, csv.Error) as error:
        context.account.refuse(name, error)
    except RecursionError:
        context.account.refuse(name, "it is nested too deeply")
    except LoreError as error:
        if error.code is not Code.FORBIDDEN:  # which may hold for one project's namespace alone
            raise
        context.account.refuse(name, error.message)
    importer.move_to(namespace)


def jobs_for(path: Path, context: Context) -> list[Job]:
    """List the jobs for a path that the user has named, and count what it leaves out."""
    if path.is_dir():
        if memory_files.is_memory_folder(path):
            return [Job(str(path), 0, partial(memory_files.read, path, context))]
        return list(_jobs_in(path, context))
    if not path.is_file():
        raise ValueError("there is no such file")
    if path.suffix.lower() == ".md" and memory_files.is_memory_folder(path.parent):
        return [Job(str(path), 0, partial(memory_files.read, path.parent, context, path.name))]
    return [_job_for(InputFile.at(path, context.options.encoding, is_named=True), context)]


def _jobs_in(path: Path, context: Context) -> Iterator[Job]:
    folder = Folder(path, context)
    if (repository := folder.as_repository) and (count := repository.count_commits()):
        run = partial(commits.read, repository, count, context.importer)
        yield Job(str(path), count * commits.BYTES_A_COMMIT, run)
    context.retirement.note_folder(folder.path)
    for location, cause in folder.listed():
        name = str(path / location.relative_to(folder.path))
        if cause:
            context.account.skip(name, cause)
        elif location.is_dir():
            yield Job(name, 0, partial(memory_files.read, location, context))
        else:
            file = InputFile(location, name, location, given_encoding=context.options.encoding)
            yield _job_for(file, context)


def _job_for(file: InputFile, context: Context) -> Job:
    if file.suffix == kinds.ARCHIVE:
        return Job(file.name, 0, partial(_read_archive, file, context))
    return Job(file.name, file.size, partial(_read, file, context))


def _read(file: InputFile, context: Context) -> None:
    try:
        with context.importer.progress.part(file.size, file.share_read):
            read_file(file, context)
    except NoMemoriesError as error:
        if file.is_named:
            raise
        context.account.skip(file.name, str(error))
    finally:
        for encoding in file.encodings_used:
            if codecs.lookup(encoding).name not in _UTF_8:
                context.account.encodings[file.name] = encoding


def _read_archive(file: InputFile, context: Context) -> None:
    """Import an archive as the folder that it would unpack to."""
    options = context.options
    selection = Selection(
        file.location, Project(file.location, None), options.include, options.exclude
    )
    with archives.opened(file) as archive:
        members = archives.members_of(archive, file)
        listed = list(select(list(members), selection))
        wanted = [members[location] for location, cause in listed if cause is None]
        archives.check_size(wanted, archives.MAX_UNPACKED_BYTES)
        context.importer.progress.total += sum(member.file_size for member in wanted)
        context.retirement.note_folder(file.location, list(members))
        for location, cause in listed:
            member = members[location]
            name = f"{file.name}/{member.filename}"
            if cause or location.suffix.lower() == kinds.ARCHIVE:
                context.account.skip(name, cause or "an archive within an archive")
                continue
            with guarded(name, context), archives.unpacked(archive, member) as path:
                _read(InputFile(path, name, location, given_encoding=file.given_encoding), context)
