"""The comments of the .proto files, which the Python stubs do not keep."""

from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet

_DEFINITIONS = {"message_type", "nested_type", "field", "enum_type", "value", "service", "method"}


def read_comments(descriptor_set: bytes) -> dict[str, str]:
    """Give the comment above each definition that has one, by the definition's full name."""
    comments = {}
    for file in FileDescriptorSet.FromString(descriptor_set).file:
        for location in file.source_code_info.location:
            if location.leading_comments and (name := _full_name(file, location.path)):
                comments[name] = _as_markdown(location.leading_comments)
    return comments


def _full_name(file: Any, path: Any) -> str | None:
    """Name the definition at a location, or give None for anything else, such as an option.

    Each pair in the path is the field number of a list, and an index in that list.
    """
    if len(path) % 2:
        return None
    names = [file.package]
    definition = file
    for number, index in zip(path[::2], path[1::2], strict=True):
        members = definition.DESCRIPTOR.fields_by_number[number].name
        if members not in _DEFINITIONS:
            return None
        definition = getattr(definition, members)[index]
        names.append(definition.name)
    return ".".join(names)


def _as_markdown(comment: str) -> str:
    """Join the lines of each paragraph. One with indented lines is a table, and stays as it is."""
    paragraphs = []
    for paragraph in comment.strip("\n").split("\n\n"):
        if any(line.startswith("  ") for line in paragraph.splitlines()):
            paragraphs.append(f"```\n{paragraph}\n```")
        else:
            paragraphs.append(" ".join(paragraph.split()))
    return "\n\n".join(paragraphs)
