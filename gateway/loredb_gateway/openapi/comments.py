"""The comments of the .proto files, which the Python stubs do not keep."""

from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet


def read_comments(descriptor_set: bytes) -> dict[str, str]:
    """Give the comment above each definition that has one, by the definition's full name."""
    comments = {}
    for file in FileDescriptorSet.FromString(descriptor_set).file:
        for location in file.source_code_info.location:
            is_a_definition = len(location.path) % 2 == 0
            if location.leading_comments and is_a_definition:
                name = _full_name(file, location.path)
                comments[name] = _as_markdown(location.leading_comments)
    return comments


def _full_name(file: Any, path: Any) -> str:
    """Follow a location's path, in which each pair is a list's field number and an index in it."""
    names = [file.package]
    definition = file
    for number, index in zip(path[::2], path[1::2], strict=True):
        members = getattr(definition, definition.DESCRIPTOR.fields_by_number[number].name)
        definition = members[index]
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
