"""The public .proto files can be given to a generator by themselves."""

from importlib import import_module
from pathlib import Path

from tests.support import ROOT

FILES = [
    import_module(f"loredb.v1.{path.stem}_pb2").DESCRIPTOR
    for path in ROOT.glob("proto/loredb/v1/*.proto")
]


def test_they_import_only_each_other_and_protobufs_own():
    imported = {each.name for file in FILES for each in file.dependencies}
    assert imported - {file.name for file in FILES} == {"google/protobuf/descriptor.proto"}


def test_no_files_java_class_has_the_name_of_a_definition_in_another():
    """protoc avoids such a clash within one file, and fails on one between two."""
    for file in FILES:
        default = Path(file.name).stem.title().replace("_", "")
        java_class = file.GetOptions().java_outer_classname or default
        for other in set(FILES) - {file}:
            assert java_class not in {*other.message_types_by_name, *other.enum_types_by_name}
