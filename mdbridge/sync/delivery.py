"""Hands the outbox to the tracker."""

from mdbridge.sync.outbox import Outbox
from mdbridge.sync.report import Report, Step
from mdbridge.sync.tracker import RefusedError, Tracker


def deliver(tracker: Tracker, outbox: Outbox, report: Report) -> None:
    for answer in outbox.waiting():
        if not tracker.owns(answer.ref):
            continue
        try:
            label = tracker.post(answer)
        except RefusedError as refusal:
            report.warn(f"An answer to {answer.ref} is kept, unsent: {refusal}")
            continue
        outbox.confirm([answer.key])
        if label:
            report.steps.append(Step("posted", label, answer.text))
