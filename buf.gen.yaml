# `buf generate` makes the Go example's client from the public .proto files.
# For a project of your own, copy this file and change the marked lines. See docs/clients.md.
version: v2
inputs:
  - directory: proto # yours: the proto folder of a LoreDB checkout
    paths: [proto/loredb/v1] # yours: loredb/v1 in that folder
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: example.com/memory/gen # yours: the import path of `out`
plugins:
  - local: protoc-gen-go
    out: examples/go/gen # yours
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: examples/go/gen # yours
    opt: paths=source_relative
