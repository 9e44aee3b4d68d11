"""A session's secrets, so that one is still removed when it is repeated without its cue.

Between runs, only their lengths and salted digests are kept.
"""

import os
import re
from pathlib import Path

from loredb_agent import state
from loredb_agent.redaction import REDACTED

MIN_SECRET_CHARS = 6
KEPT_SECRETS = 200
MAX_LEARNT_CHARS = 2000  # of one secret
_WORD = r"""[^\s"'`,;()=:]*[^\s"'`,;()=:.]"""


class Echoes:
    """The secrets that one session has had. With no path, nothing is kept between runs."""

    def __init__(self, path: Path | None) -> None:
        self.found: set[str] = set()  # for `redact` to add to
        self._path = path
        self._secrets: list[str] = []  # those of this run, longest first
        saved = state.read(path) if path else {}
        self._salt: str = saved.get("salt") or os.urandom(16).hex()
        self._lengths: dict[str, int] = saved.get("lengths", {})  # by digest

    def remove_from(self, text: str) -> str:
        """Redact each secret that is known, including those that were just `found`."""
        self.learn(self.found)
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        lengths = set(self._lengths.values())
        if not lengths:
            return text

        def replacement(match: re.Match[str]) -> str:
            word = match[0]
            is_secret = len(word) in lengths and state.digest(self._salt, word) in self._lengths
            return REDACTED if is_secret else word

        return re.sub(_WORD, replacement, text)

    def learn(self, secrets: set[str]) -> None:
        """Remember these secrets for this run, and the digests of their words for later ones."""
        new = {secret for secret in secrets if len(secret) >= MIN_SECRET_CHARS}
        if not new:
            return
        self.found.clear()
        self._secrets = sorted({*self._secrets[:KEPT_SECRETS], *new}, key=len, reverse=True)
        for secret in new:
            for word in re.findall(_WORD, secret[:MAX_LEARNT_CHARS]):
                # Of a secret passage, the ordinary words may be used again.
                is_ordinary = word.isalpha() and word != secret
                if len(word) >= MIN_SECRET_CHARS and not is_ordinary:
                    self._lengths[state.digest(self._salt, word)] = len(word)
        self._lengths = dict(list(self._lengths.items())[-KEPT_SECRETS:])
        if self._path:
            state.write(self._path, {"salt": self._salt, "lengths": self._lengths})
