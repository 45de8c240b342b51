"""What Clawban measured about one commit. It holds no word of an agent's, and no output."""

from pydantic import Field

from clawban.work.state import StateFile
from clawban.work.text import as_code


class Proof(StateFile):
    """Kept beside the ledger."""

    file_name = "proof.json"
    commit: str
    checks: list[str]
    """The commands that passed in a clean checkout."""
    files: int
    added: int
    removed: int
    findings: list[str] = Field(default_factory=list)
    """What a reviewer should look at, each a sentence."""
    confirmations: list[str] = Field(default_factory=list)
    """What the mixtures have shown in the change's favour, each a sentence."""
    inputs: str = ""
    """A digest of all that it depends on."""

    def lines(self) -> list[str]:
        """Return all that was measured, for a judge's prompt and the receipt."""
        files = "1 file" if self.files == 1 else f"{self.files} files"
        passed = [f"{as_code(check)} passed in a clean checkout." for check in self.checks]
        return [
            f"{files} changed, +{self.added} -{self.removed}.",
            *(passed or ["No check vouches for it."]),
            *self.confirmations,
            *self.findings,
        ]
