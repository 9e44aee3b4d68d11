"""One connection to each kind of server that can be measured.

The peers are reached through their usual Python clients. They store and return each record's text
and tags, as LoreDB does.
"""
