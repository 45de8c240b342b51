"""Measures what a ticket's commit changes, and whether its tests test that. It calls no agent."""

from clawban.work.proof.proving import prove
from clawban.work.proof.result import Proof

__all__ = ["Proof", "prove"]
