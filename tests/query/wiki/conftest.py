from tests.query.notes.conftest import ann, bob, team

__all__ = ["ann", "bob", "team"]
