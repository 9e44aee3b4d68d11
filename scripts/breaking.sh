#!/bin/sh
# Fails if a .proto file breaks a release's. With --freeze FOLDER, saves them there as one.
set -eu
buf=$(command -v buf || echo .tools/buf/bin/buf)
[ -x "$buf" ] || micromamba create --yes --quiet --prefix .tools/buf --channel conda-forge buf=1.66.0
if [ "${1:-}" = --freeze ]; then
  exec "$buf" build proto --exclude-source-info --output "$2/proto.binpb"
fi
for baseline in tests/frozen/*/proto.binpb; do
  "$buf" breaking proto --against "$baseline"
done
