"""The OpenAPI description of the HTTP port, and the program that makes it from the .proto files."""

from pathlib import Path

DESCRIPTION = Path(__file__).with_name("openapi.json")
