#!/bin/sh
# Generates the protobuf stubs. With --check, fails if the committed ones differ instead.
set -eu
out=.
if [ "${1:-}" = --check ]; then
  out=$(mktemp -d)
  trap 'rm -rf "$out"' EXIT
  mkdir "$out/proto" "$out/storage_node"
fi

protoc() { .venv/bin/python -m grpc_tools.protoc -Iproto "$@"; }
protoc --python_out="$out/proto" --pyi_out="$out/proto" proto/loredb/*/*.proto
protoc --grpc_python_out="$out/proto" proto/loredb/v1/memory.proto proto/loredb/v1/token.proto
protoc -Istorage_node --python_out="$out/storage_node" --pyi_out="$out/storage_node" \
  storage_node/loredb_storage/disk/format.proto

[ "$out" = . ] && exit
for stub in $(cd "$out" && find . -type f); do
  cmp -s "$out/$stub" "$stub" || { echo "$stub is stale: run make stubs" >&2 && exit 1; }
done
