"""MemoryService, with a file for each group of RPCs.

An RPC is a method of its group, under its name in the .proto in snake case. It checks the request
with validation.py, and then calls storage or one of the node's parts. The .proto says what each
does, so a method has a docstring only where there is more to say. node.py joins the groups.
"""
