"""Addresses, as every role reads them."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Say whether a host is `localhost` or a loopback address."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def is_this_machine(host: str) -> bool:
    """Say whether a host is one of this machine's names or addresses. It asks no name server."""
    import socket  # the hook imports this module, and socket would cost it 4 ms

    name = host.lower().removesuffix(".")
    if name in ("localhost", socket.gethostname().lower()) or name.endswith(".localhost"):
        return True
    try:
        family, *_, address = socket.getaddrinfo(host, 0, flags=socket.AI_NUMERICHOST)[0]
        if is_loopback(str(address[0])):
            return True
        with socket.socket(family) as trial:
            trial.bind(address)  # only an address of its own can be bound
    except (OSError, UnicodeError):
        return False
    return True


def address_of(host: str, port: int) -> str:
    """Write HOST:PORT, with an IPv6 address in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
