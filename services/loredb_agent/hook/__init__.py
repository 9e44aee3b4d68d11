"""`loredb hook`, which a host runs at each of its events. Start reading at `events.py`.

It starts on every prompt, so it uses the standard library alone, and as little of it as it can.
"""
