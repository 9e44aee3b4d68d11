"""The worker process. It runs the calls that arrive on its socket, and ends when that closes."""

import pickle
import signal
import socket
import sys

from loredb.runtime.scheduling import lower_process_priority

LENGTH_BYTES = 8


def serve(connection: socket.socket) -> None:
    """Answer each pickled call with whether it succeeded, and its result or its exception."""
    lower_process_priority()
    calls = connection.makefile("rb")
    while header := calls.read(LENGTH_BYTES):
        length = int.from_bytes(header)
        function, arguments, cpu_s = pickle.loads(calls.read(length))
        # Left unhandled, this timer's signal ends the process even inside a regular expression.
        signal.setitimer(signal.ITIMER_PROF, cpu_s)
        try:
            reply = pickle.dumps((True, function(*arguments)))
        except Exception as error:
            reply = pickle.dumps((False, error))
        signal.setitimer(signal.ITIMER_PROF, 0)
        try:
            connection.sendall(len(reply).to_bytes(LENGTH_BYTES) + reply)
        except ConnectionError:
            return


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
