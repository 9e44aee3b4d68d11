"""The RPCs of StorageService, with a file for each group of them.

storage.proto says what each one does. A new RPC is a method of its group's class, and a new group
is another base of StorageNode.
"""
