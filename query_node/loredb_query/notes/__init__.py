"""Notes, the few memories that agents are told without asking: how they are made and given.

capture.py stores a session's turns. distiller.py hands them to a model as a task, and changes.py
turns the model's answer into notes. briefing.py gives the best of those to the next session.
"""
