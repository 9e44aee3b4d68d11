#!/bin/sh
# Runs a command in a network that has loopback and nothing else, with a hosts file of its own.
set -eu
[ "$(id -u)" = 0 ] && as_root= || as_root=--map-root-user
HOSTS=$(mktemp)
trap 'rm "$HOSTS"' EXIT
echo "127.0.0.1 localhost $(uname -n)" >"$HOSTS"
UP='import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))'
export HOSTS UP
unshare --net --mount $as_root sh -c 'mount --bind "$HOSTS" /etc/hosts && .venv/bin/python -c "$UP" && exec "$@"' - "$@"
