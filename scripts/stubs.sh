#!/bin/sh
# Generates the protobuf stubs and the OpenAPI description. With --check, fails if the committed
# ones differ instead.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
openapi=gateway/loredb_gateway/openapi
out=.
if [ "${1:-}" = --check ]; then
  out=$scratch/out
  mkdir -p "$out/proto" "$out/storage_node" "$out/$openapi"
fi

protoc() { .venv/bin/python -m grpc_tools.protoc -Iproto "$@"; }
protoc --python_out="$out/proto" --pyi_out="$out/proto" proto/loredb/*/*.proto
protoc --grpc_python_out="$out/proto" proto/loredb/v1/memory.proto proto/loredb/v1/token.proto
protoc -Istorage_node --python_out="$out/storage_node" --pyi_out="$out/storage_node" \
  storage_node/loredb_storage/disk/format.proto

protoc --include_source_info --descriptor_set_out="$scratch/comments" proto/loredb/v1/*.proto
.venv/bin/python -m loredb_gateway.openapi "$scratch/comments" >"$scratch/openapi.json"
cp "$scratch/openapi.json" "$out/$openapi"

[ "$out" = . ] && exit
for stub in $(cd "$out" && find . -type f); do
  cmp -s "$out/$stub" "$stub" || { echo "$stub is stale: run make stubs" >&2 && exit 1; }
done
