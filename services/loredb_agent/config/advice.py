"""What a user should try when their server does not answer."""

from loredb.model.errors import LoreError
from loredb.runtime.distributions import is_full
from loredb.settings.client import Server

_NEEDS_TLS = "If that server uses TLS, add --tls"
# By words of the error. In each of these cases there is a server, so none should be started.
_BY_CAUSE = {
    "CERTIFICATE_VERIFY_FAILED": "Use a name that its certificate has, and if its authority is "
    "your own, pass that with --tls-ca",
    "WRONG_VERSION_NUMBER": "That port has no TLS. Start the server with its certificate, or "
    "leave out --tls, here or in `loredb login`",
    "it closed the connection": _NEEDS_TLS,
    "Connection reset": _NEEDS_TLS,
    "could not be started": "Mend that under [server] in the settings file, and try again",
    "still starting": "Try again in a moment",
}


def no_answer_advice(error: LoreError) -> str:
    """Give the next thing to try after an UNAVAILABLE, as a sentence without its full stop."""
    for cause, advice in _BY_CAUSE.items():
        if cause in error.message:
            return advice
    if f" at {Server().address}:" not in error.message:  # so the user has named a server
        return "If that server is yours, start it with `loredb serve`. If not, ask its admin"
    if is_full():
        return "Start one with `loredb serve`, or name yours with `loredb login HOST`"
    return "Name your team's server with `loredb login HOST`"
