"""Turning a document's text into sections. Nothing here reads a file or asks a server."""
