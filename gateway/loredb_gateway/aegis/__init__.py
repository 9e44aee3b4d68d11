"""AegisDB's protocol, which the NDJSON and HTTP ports speak. Nothing here touches a socket.

`framing` cuts bytes into lines, `calls` reads a line, and `operations` answers it.
"""
