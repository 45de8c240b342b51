"""The developer's conversation, which a later call can resume with only what is new."""

from collections.abc import Mapping
from typing import Self

from clawban.core.marks import derive_key
from clawban.work.roles.sections import Section
from clawban.work.state import StateFile


class Conversation(StateFile):
    """Kept beside the ledger."""

    file_name = "conversation.json"
    session: str
    told: set[str]
    """A digest of each section of background that it has seen. The others are always sent."""

    @classmethod
    def after(cls, session: str, sections: Mapping[str, Section]) -> Self:
        return cls(session=session, told={_digest(*each) for each in sections.items()})

    def news_in(self, sections: Mapping[str, Section]) -> dict[str, Section]:
        """Return the sections that the developer has not seen as they now are."""
        return {
            title: section
            for title, section in sections.items()
            if _digest(title, section) not in self.told
        }


def _digest(title: str, section: Section) -> str:
    return derive_key(title, ascii(section))
