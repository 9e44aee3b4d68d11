# proto/loredb/v1 is the public API, and proto/loredb/internal is what the roles say to each other.
# `make check-protos` compares both with every release.
version: v2
modules:
  - path: proto
breaking:
  use: [FILE, PACKAGE]
  # 0.1.0 had the internal definitions in these two files. The PACKAGE rules, and those
  # for fields and RPCs, follow a definition by its name to the file that it is in now.
  ignore_only:
    FILE_NO_DELETE: [proto/loredb/v1/storage.proto]
    ENUM_NO_DELETE: [proto/loredb/v1/options.proto]
    EXTENSION_NO_DELETE: [proto/loredb/v1/options.proto]
    MESSAGE_NO_DELETE: [proto/loredb/v1/options.proto]
    # With 0.1.0's name, protoc could not generate Java at all.
    FILE_SAME_JAVA_OUTER_CLASSNAME: [proto/loredb/v1/memory.proto]
