"""Writes down what only the shape of a new plan says, before its tickets change that shape."""

from mdbridge.document.head import AGENT_TAG, OWN_TAG
from mdbridge.sync.read.owners import Owner
from mdbridge.sync.render.page import Page


def tag_steps(page: Page) -> None:
    """Tag the untagged steps beside a new ticket, or they would look added to a synced plan."""
    owners = page.facts.index.owners
    begun = {first for step, first in owners.first_step.items() if step.line in page.adopted}
    for step, first in owners.first_step.items():
        parent = owners.outline.positions[step].parent
        is_begun = first in begun or (parent and parent.line in page.adopted)
        tag = {Owner.OWN_STEP: OWN_TAG, Owner.AGENT_BY_PARENT: AGENT_TAG}.get(owners.of[step])
        is_untagged = tag not in step.head.tags and step.line not in page.adopted
        if tag and is_begun and is_untagged and step.is_open and step.head.title:
            page.editor.add_tag(step, tag)
