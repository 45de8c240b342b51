"""Plane's records as the core's tickets, and marks as Plane's external ids."""

from collections.abc import Mapping, Sequence

from clawban.adapters.plane import replies
from clawban.adapters.plane.addresses import assets_url, item_url, url_by_id
from clawban.adapters.plane.people import People, is_bot
from clawban.adapters.plane.settings import Settings
from clawban.core.agent_names import with_agent
from clawban.core.marks import Mark
from clawban.core.tickets import Card, Comment, Move, Relative, Stage

_SOURCE = "clawban"


def external_pair(owner: str, mark: Mark) -> dict[str, str]:
    """Plane wants the pair unique in a whole project, so it names the item or project it is for."""
    return {"external_source": _SOURCE, "external_id": f"{owner}/{mark.encode()}"}


def shown_id(item: replies.Summary) -> str:
    return f"{item.project.identifier}-{item.sequence_id}"


def other_fields(item: replies.Item) -> tuple[tuple[str, object], ...]:
    estimate = item.estimate_point
    values = {
        "priority": None if item.priority == "none" else item.priority,
        "start_date": item.start_date and item.start_date.isoformat(),
        "estimate": estimate.value if isinstance(estimate, replies.Estimate) else None,
    }
    return tuple((name, value) for name, value in values.items() if value)


def as_listed(card: Card) -> Card:
    """Without what only further calls tell, so that it equals the same card from a listing."""
    parent = card.parent and card.parent._replace(closed=False, cancelled=False)
    return card._replace(parent=parent, children=None, blockers=None)


class Translator:
    def __init__(self, settings: Settings, stages: Mapping[Stage, str], people: People) -> None:
        self._settings = settings
        self._stages = {state: stage for stage, state in stages.items()}
        self._people = people

    def stage(self, state: replies.State | None) -> Stage | None:
        return self._stages.get(state.id) if state and not state.closed else None

    def card(self, item: replies.Item) -> Card:
        state = item.state.name if item.state else ""
        return Card(
            id=shown_id(item),
            uid=item.id,
            title=item.name,
            body=self._markdown(item.description_html or "", item.project.id),
            stage=None if item.closed else self.stage(item.state),
            state="Archived" if item.archived_at else state,
            closed=item.closed,
            cancelled=item.cancelled,
            url=item_url(self._settings, shown_id(item)),
            updated_at=item.updated_at,
            assignees=tuple(sorted(user.display_name for user in item.assignees)),
            mine=any(user.id == self._people.viewer.id for user in item.assignees),
            labels=tuple(sorted(label.name for label in item.labels)),
            due=item.target_date,
            author=self._author(item),
            member=self._is_by_member(item),
            handle=item.project.id,
            rich_body=item.description_html or "",
            parent=self._parent(item),
            children=None,
            blockers=None,
        )

    def with_body(self, card: Card, item: replies.ItemBase) -> Card:
        html = item.description_html or ""
        body = self._markdown(html, card.handle)
        return as_listed(card)._replace(body=body, rich_body=html, updated_at=item.updated_at)

    def comment(self, comment: replies.Comment, card: Card) -> Comment:
        actor = comment.actor
        is_ours = comment.external_source == _SOURCE
        owner, _, mark = (comment.external_id or "").partition("/")
        read = Comment(
            id=comment.id,
            author=actor.display_name if actor else None,
            body=self._markdown(comment.comment_html, card.handle),
            created_at=comment.created_at,
            member=bool(actor and self._people.is_member(actor.id)),
            bot=_is_integration(comment.external_source) or bool(actor and is_bot(actor)),
            internal=comment.access == "INTERNAL",
            claimed_mark=Mark.decode(mark) if is_ours and owner == card.uid else None,
            reply_to=comment.parent,
            mine=bool(actor and actor.id == self._people.viewer.id),
        )
        return with_agent(read)

    def moves(self, activities: Sequence[replies.Activity], card: Card) -> list[Move]:
        """`activities` run oldest first, and begin with the item's creation."""
        changes = [activity for activity in activities if activity.field == "state"]
        first = self._stages.get(changes[0].old_identifier or "") if changes else card.stage
        moves = [Move(first, activity.created_at) for activity in activities[:1]]
        for change in changes:
            stage = self._stages.get(change.new_identifier or "")
            if stage is None or stage is not moves[-1].stage:
                moves.append(Move(stage, change.created_at))
        # A background worker writes the activities, so the latest move may be missing.
        if not moves or moves[-1].stage is not card.stage:
            moves.append(Move(card.stage, card.updated_at))
        return moves

    def was_staged_by_member(self, activities: Sequence[replies.Activity]) -> bool:
        return any(
            each.actor and self._people.is_member_and_no_bot(each.actor)
            for each in activities
            if each.field == "state" and each.new_identifier in self._stages
        )

    def _author(self, item: replies.Item) -> str | None:
        """Plane gives only the id of someone who is not on the member list."""
        if item.created_by is None:
            return None
        viewer = self._people.viewer
        is_mine = item.created_by == viewer.id
        return viewer.display_name if is_mine else self._people.name_of(item.created_by)

    def _parent(self, item: replies.Item) -> Relative | None:
        """An item tells neither its parent's state, so that it counts as open, nor its prefix."""
        if (parent := item.parent) is None:
            return None
        if parent.project_id == item.project.id:
            name = f"{item.project.identifier}-{parent.sequence_id}"
        else:
            name = url_by_id(self._settings, parent.project_id, parent.id)
        return Relative(name, parent.id, closed=False)

    def _is_by_member(self, item: replies.Item) -> bool:
        if item.created_by is None or _is_integration(item.external_source):
            return False
        return self._people.is_member_and_no_bot(item.created_by)

    def _markdown(self, html: str, project: str) -> str:
        from clawban.adapters.plane.to_markdown import to_markdown  # Slow to import.

        return to_markdown(html, self._people.name_of, assets_url(self._settings, project))


def _is_integration(external_source: str | None) -> bool:
    """The API has no flag for bots. Integrations name themselves as the source."""
    return bool(external_source) and external_source != _SOURCE
