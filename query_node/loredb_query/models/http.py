"""What the clients of outside APIs share."""

import os
import urllib.request
from typing import NamedTuple


class Provider(NamedTuple):
    url: str
    key_variable: str

    def key(self, given: str, given_url: str) -> str:
        """A vendor's own key goes to that vendor alone."""
        return (given or ("" if given_url else os.environ.get(self.key_variable, ""))).strip()


OPENAI = Provider("https://api.openai.com/v1", "OPENAI_API_KEY")
OLLAMA = Provider("http://127.0.0.1:11434/v1", "")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        """A redirect would take the key to another host."""


def opener() -> urllib.request.OpenerDirector:
    return urllib.request.build_opener(_NoRedirects)
