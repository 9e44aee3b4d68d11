#!/bin/sh
# Makes sure that a Chromium is on PATH, for the browser tests and bench/web.py.
set -eu

for name in chromium chromium-browser google-chrome; do
  if command -v "$name" >/dev/null; then exit 0; fi
done

if [ -f /etc/debian_version ]; then
  if [ "$(id -u)" = 0 ]; then as_root=env; else as_root="sudo -n"; fi
  echo "Installing Debian's chromium."
  $as_root apt-get update -qq &&
    $as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --no-install-recommends chromium fonts-liberation >/dev/null &&
    exit 0
fi

echo "Install Chromium, so that chromium, chromium-browser or google-chrome is on PATH." >&2
echo "On Debian: sudo apt-get install chromium" >&2
exit 1
