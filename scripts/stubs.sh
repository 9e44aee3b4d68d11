#!/bin/sh
# Generates the protobuf stubs under the given root (default: in place).
set -eu
python=${PYTHON:-.venv/bin/python}
out=${1:-.}
mkdir -p "$out/proto" "$out/storage_node"
"$python" -m grpc_tools.protoc -Iproto --python_out="$out/proto" --pyi_out="$out/proto" \
  proto/loredb/v1/*.proto
"$python" -m grpc_tools.protoc -Iproto --grpc_python_out="$out/proto" \
  proto/loredb/v1/memory.proto proto/loredb/v1/token.proto
"$python" -m grpc_tools.protoc -Iproto -Istorage_node --python_out="$out/storage_node" \
  --pyi_out="$out/storage_node" storage_node/loredb_storage/disk/format.proto
