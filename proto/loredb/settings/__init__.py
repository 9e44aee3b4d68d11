"""Reading settings, for servers, commands and the Python client alike.

The hook imports this folder, so it uses only the standard library.
"""
