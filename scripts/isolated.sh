#!/bin/sh
# Runs a command in a network of its own, which has loopback and nothing else.
set -eu
[ "$(id -u)" = 0 ] && as_root= || as_root=--map-root-user
up='import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))'
exec unshare --net $as_root sh -c '.venv/bin/python -c "$0" && exec "$@"' "$up" "$@"
