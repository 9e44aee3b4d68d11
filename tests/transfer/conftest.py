from tests.team import project, start, stored, team

__all__ = ["project", "start", "stored", "team"]
