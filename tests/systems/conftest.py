from tests.support.projects import clawban, fresh

__all__ = ["clawban", "fresh"]
