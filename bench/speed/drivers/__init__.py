"""One connection to each kind of server that can be measured.

The peers are reached through their usual Python clients. They store and return each record with
the fields that LoreDB does.
"""
