#!/bin/sh
# Usage: require.sh "PROGRAM..." PACKAGE...
# Makes sure that one of the programs is on PATH. On Debian, it installs the packages to that end.
set -eu
programs=$1
shift

for name in $programs; do
  if command -v "$name" >/dev/null; then exit 0; fi
done

if [ -f /etc/debian_version ]; then
  if [ "$(id -u)" = 0 ]; then as_root=env; else as_root="sudo -n"; fi
  echo "Installing Debian's $*."
  $as_root apt-get update -qq &&
    $as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --no-install-recommends "$@" >/dev/null &&
    exit 0
fi

echo "One of these must be on PATH: $programs" >&2
echo "On Debian: sudo apt-get install $*" >&2
exit 1
