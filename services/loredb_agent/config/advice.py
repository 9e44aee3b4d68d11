"""What a user should try when their server does not answer."""

import re

from loredb.model.errors import LoreError
from loredb.runtime.distributions import is_full
from loredb.runtime.network import is_loopback
from loredb.settings.client import Server

_NEEDS_TLS = "If that server uses TLS, add --tls, here or in `loredb login`"
# By words of the error. In none of these cases would it help to start a server.
_BY_CAUSE = {
    "cannot read the authority's": "Give the right PEM file as --tls-ca, here or in `loredb login`",
    "CERTIFICATE_VERIFY_FAILED": "Use a name that its certificate has, and if its authority is "
    "your own, pass that with --tls-ca",
    "WRONG_VERSION_NUMBER": "That port has no TLS. Start the server with its certificate, or "
    "leave out --tls. For a saved server, log in again with --no-tls",
    "it closed the connection": _NEEDS_TLS,
    "Connection reset": _NEEDS_TLS,
    "could not be started": "Mend that under [server] in the settings file, and try again",
    "still starting": "Try again in a moment",
}
_SILENT_HOST = re.compile(r"no answer from LoreDB at (\S+):\d+: ")


def no_answer_advice(error: LoreError) -> str:
    """Give the next thing to try after an UNAVAILABLE, as a sentence without its full stop."""
    for cause, advice in _BY_CAUSE.items():
        if cause in error.message:
            return advice
    if f" at {Server().address}:" in error.message:  # so the user may have named no server
        if is_full():
            return "Start one with `loredb serve`, or name yours with `loredb login HOST`"
        return "Name your team's server with `loredb login HOST`"
    host = _SILENT_HOST.search(error.message)
    if host and is_loopback(host[1]) and is_full():
        return "If that server is yours, start it with `loredb serve`. If not, ask its admin"
    return "Check the address and your network, or ask the server's admin whether it is running"
