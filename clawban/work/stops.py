"""The ways in which work on one ticket ends early."""


class QuestionError(Exception):
    """A role needs a person. The text is the question."""


class CapError(Exception):
    """A loop or a budget has run out, or something else needs a person to step in."""


class WithdrawnError(Exception):
    """A person has closed or moved the ticket."""
