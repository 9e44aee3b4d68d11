"""A session's secrets, so that one is still removed when it is repeated without its cue.

Between runs, only their lengths and salted digests are kept.
"""

import os
import re
from pathlib import Path

from loredb_agent import state
from loredb_agent.redaction import REDACTED

MIN_CHARS, KEPT = 6, 200
_WORD = r"""[^\s"'`,;()=:]*[^\s"'`,;()=:.]"""


class Echoes:
    def __init__(self, path: Path | None) -> None:
        self.found: set[str] = set()  # for `redact` to add to
        self._path, self._texts = path, list[str]()
        kept = state.read(path) if path else {}
        self._salt: str = kept.get("salt") or os.urandom(16).hex()
        self._lengths: dict[str, int] = kept.get("lengths", {})  # by digest

    def remove_from(self, text: str) -> str:
        self.learn(self.found)
        for secret in self._texts:
            text = text.replace(secret, REDACTED)
        if not (lengths := set(self._lengths.values())):
            return text

        def replacement(word: re.Match[str]) -> str:
            known = len(word[0]) in lengths and state.digest(self._salt, word[0]) in self._lengths
            return REDACTED if known else word[0]

        return re.sub(_WORD, replacement, text)

    def learn(self, secrets: set[str]) -> None:
        if not (new := {secret for secret in secrets if len(secret) >= MIN_CHARS}):
            return
        self.found.clear()
        self._texts = sorted({*self._texts[:KEPT], *new}, key=len, reverse=True)
        for secret in new:
            words = re.findall(_WORD, secret[:2000])
            # Of a passage, its ordinary words may be used again.
            for word in (
                w for w in words if len(w) >= MIN_CHARS and (w == secret or not w.isalpha())
            ):
                self._lengths[state.digest(self._salt, word)] = len(word)
        self._lengths = dict(list(self._lengths.items())[-KEPT:])
        if self._path:
            state.write(self._path, {"salt": self._salt, "lengths": self._lengths})
