"""What a person types at a terminal: single keys, and changes to a text."""

import os
import shlex
import subprocess
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from loredb.runtime.files import decode_text
from loredb_cli.terminal.output import plain

END_OF_INPUT = "\x04"


class Keyboard:
    """Standard input, which must be a terminal."""

    def __init__(self) -> None:
        self._descriptor = sys.stdin.fileno()
        self._usual_mode = termios.tcgetattr(self._descriptor)

    @contextmanager
    def single_keys(self) -> Iterator[None]:
        """Take keys as they are pressed, and do not echo them."""
        tty.setcbreak(self._descriptor)
        try:
            yield
        finally:
            self._restore()

    def read_key(self) -> str:
        """Wait for a key. An arrow key or a paste comes as one string, and so matches no key."""
        return os.read(self._descriptor, 4096).decode(errors="replace") or END_OF_INPUT

    def edit(self, text: str) -> str | None:
        """Let the person change a text. Give None if they leave it as it was, or empty.

        ValueError says why their editor gave no text.
        """
        editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
        offered = plain(text).plain.strip()
        self._restore()
        try:
            if editor:
                edited = _in_editor(editor, offered)
            else:
                offered = " ".join(offered.split())
                edited = _on_the_line(offered)
        finally:
            tty.setcbreak(self._descriptor)
        edited = edited.strip()
        return None if edited in ("", offered) else edited

    def _restore(self) -> None:
        termios.tcsetattr(self._descriptor, termios.TCSADRAIN, self._usual_mode)


def _in_editor(editor: str, text: str) -> str:
    with TemporaryDirectory(prefix="loredb-") as folder:
        path = Path(folder, "note.md")
        path.write_text(f"{text}\n", encoding="utf-8")
        try:
            status = subprocess.call([*shlex.split(editor), str(path)])
            if status:
                raise ValueError(f"{editor} ended with status {status}")
            return decode_text(path.read_bytes())
        except OSError as error:
            raise ValueError(f"{editor} could not be used: {error.strerror}") from None


def _on_the_line(text: str) -> str:
    import readline  # importing it changes how every later `input` behaves

    # libedit, which some builds of Python have in its place, leaves the line empty.
    readline.set_startup_hook(lambda: readline.insert_text(text))
    print("Type the new text. Enter saves it, and Ctrl-C leaves the note as it is.")
    try:
        return input("> ")
    except (EOFError, KeyboardInterrupt):
        print()
        return ""
    finally:
        readline.set_startup_hook(None)
