"""Hands the outbox to the tracker."""

from mdbridge.errors import RefusedError
from mdbridge.sync.outbox import Outbox
from mdbridge.sync.report import Report, Step
from mdbridge.sync.tracker import Delivery, Tracker


def deliver(
    tracker: Tracker, outbox: Outbox, answers: list[Delivery], report: Report
) -> dict[Delivery, RefusedError]:
    """Post the answers in turn, and return those that were refused."""
    refused = {}
    for answer in answers:
        if not tracker.owns(answer.ref):
            continue
        try:
            label = tracker.post(answer)
        except RefusedError as refusal:
            report.warn(f"An answer to {answer.ref} is kept, unsent: {refusal}")
            refused[answer] = refusal
            continue
        outbox.confirm([answer.key])
        if label:
            report.steps.append(Step("posted", label, answer.text))
    return refused
