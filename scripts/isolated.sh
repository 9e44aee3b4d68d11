#!/bin/sh
# Runs a command in a network that has loopback and nothing else, with a hosts file of its own.
set -eu
if [ "$(id -u)" = 0 ]; then as_root=; else as_root=--map-root-user; fi

# The command finds the hosts file in HOSTS, and knows by that variable that it is isolated.
HOSTS=$(mktemp)
trap 'rm "$HOSTS"' EXIT
echo "127.0.0.1 localhost $(uname -n)" >"$HOSTS"

# A new network's loopback is down. This is `ip link set lo up` for a machine that has no `ip`:
# 0x8914 is SIOCSIFFLAGS, and 0x41 is IFF_UP | IFF_RUNNING.
UP='import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))'

export HOSTS UP
unshare --net --mount $as_root sh -ec '
  mount --bind "$HOSTS" /etc/hosts
  .venv/bin/python -c "$UP"
  exec "$@"
' - "$@"
