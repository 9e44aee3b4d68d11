#!/bin/sh
# Usage: base-image.sh NAME
# Makes a stand-in for the Dockerfile's base image, for a machine that reaches no image registry:
# Debian 12 with its own Python 3.11. It is stored as NAME, wherever buildah keeps its images.
# Mirrors and certificates are those that this machine's apt and pip use.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
if [ -z "$mirror" ]; then
  echo "apt knows no Debian mirror. This needs Debian, after apt-get update." >&2
  exit 1
fi
apt-config dump Acquire >"$work/apt.conf"
mmdebstrap --quiet --variant=apt --aptopt="$work/apt.conf" --dpkgopt=force-unsafe-io \
  --include=ca-certificates,python3-venv,python3-dev,python-is-python3 \
  bookworm "$work/root.tar" "deb $mirror bookworm main"

bundle=/etc/ssl/certs/ca-certificates.crt
container=$(buildah from scratch)
buildah add --quiet "$container" "$work/root.tar" /
buildah copy --quiet "$container" "${SSL_CERT_FILE:-$bundle}" "$bundle"
buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin --env LANG=C.UTF-8 \
  --env PIP_CERT="$bundle" --env SSL_CERT_FILE="$bundle" "$container"
if index=$(python3 -m pip config get global.index-url 2>/dev/null); then
  buildah config --env PIP_INDEX_URL="$index" "$container"
fi
env | grep -E '^(PIP_INDEX_URL|HF_ENDPOINT|HF_HUB_DISABLE_XET|HF_HUB_[A-Z]+_TIMEOUT)=' |
  while read -r variable; do buildah config --env "$variable" "$container"; done
buildah commit --quiet --rm --format docker "$container" "$1" >/dev/null
