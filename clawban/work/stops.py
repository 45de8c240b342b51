"""The ways in which work on one ticket ends early."""


class QuestionError(Exception):
    """A role needs a person. The text is the question."""


class CapError(Exception):
    """A loop or a budget has run out. The text says which."""


class WithdrawnError(Exception):
    """A person has closed or moved the ticket."""
