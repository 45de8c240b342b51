"""Sub-issues, dependencies and the Project's order, as far as they are GitHub's own."""

import pytest

from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Relative
from tests.fakes.github.server import Fault
from tests.fakes.github.world import Issue, ProjectV2, record, refusal


def add_cards(board, platform, titles):
    return list(board.cards([platform.add_ticket(title) for title in titles]))


def backlog(board):
    return "".join(card.title for card in board.queue().backlog)


def protected(viewer, **arguments):
    raise refusal("FORBIDDEN", "Resource protected by organization SAML enforcement.")


def test_every_read_and_write_tells_all_relatives(board, platform, github):
    ticket, epic, *others = (platform.add_ticket(title) for title in "ABCDEFGH")
    platform.nest(ticket, epic)
    for child, blocker in zip(others[2::-1], others[3:], strict=True):
        platform.nest(child, ticket)
        platform.block(ticket, blocker)
    platform.close(others[3])
    platform.issue(ticket).author = platform.people["me"]
    card = board.thread(ticket).card

    assert github.requests == ["Thread"]
    assert card.parent == Relative(epic, "2", closed=False)
    assert [each.id for each in card.children + card.blockers] == others
    assert [each.closed for each in card.blockers] == [True, False, False]

    github.page_size = 2
    assert card == board.ticket(ticket).card == next(board.threads([card])).card
    assert card == next(board.cards([ticket])) == next(board.queue().backlog)
    assert card == board.changes(None).cards[0] == board.rename(card, card.title)


def test_cards_reach_a_relative_in_another_repository(board, platform, github):
    ticket, deleted = platform.add_ticket("Ours"), platform.add_ticket("Deleted")
    platform.delete(deleted)
    platform.issue(ticket).add_blocker(Issue(platform.add_repository("acme/api"), None, "Theirs"))
    platform.add_repository("acme/sealed").issue = protected

    names = [ticket, deleted, "acme/api#1", "acme/unknown#1", "acme/sealed#1", "no name"]
    ours, theirs = board.cards(names)

    assert github.requests == ["Cards"]
    assert ours.blockers == (Relative("acme/api#1", theirs.uid, closed=False),)
    board.remove_blocker(ours, ours.blockers[0])
    assert platform.blockers(ticket) == []


def test_a_relative_that_may_not_be_read_does_not_fail_a_write(clawban, platform):
    platform.issue(platform.add_ticket("Carts")).parent = protected

    assert clawban.ok("start", "1")["ticket"]["stage"] == "stage:in-progress"


@pytest.mark.parametrize("stored", [True, False])
def test_a_failed_change_of_a_relation_takes_effect_once(board, platform, github, stored):
    card, other = add_cards(board, platform, "AB")
    operations = ["AddBlocker", "AddSubIssue", "RemoveBlocker", "RemoveSubIssue"]
    for operation in operations:
        github.fail(operation, Fault(502, stored=stored))

    board.add_blocker(card, other)
    board.set_parent(card, other)
    assert (platform.blockers(card.id), platform.parent(card.id)) == ([other.id], other.id)
    board.remove_blocker(card, Relative(other.id, other.uid, closed=False))
    board.set_parent(card, None)
    assert (platform.blockers(card.id), platform.parent(card.id)) == ([], None)
    assert len(github.writes) == len(operations) * (1 if stored else 2)


def test_a_refusal_is_reported_unless_someone_else_was_quicker(board, platform):
    card, blocker = add_cards(board, platform, "AB")
    platform.block(card.id, blocker.id)

    board.add_blocker(card, blocker)
    with pytest.raises(ClawbanError, match="would create a cycle"):
        board.add_blocker(blocker, card)


@pytest.mark.parametrize(
    ("in_project", "wanted"),
    [("AB", "DABC"), ("AB", "ADBC"), ("AB", "ABDC"), ("AB", "BCDA"), ("", "BCAD"), ("A", "BCDA")],
)
def test_an_issue_lands_where_asked_among_those_outside_the_project(
    board, platform, github, monkeypatch, in_project, wanted
):
    monkeypatch.setattr("clawban.adapters.github.reordering.ITEMS_PER_CALL", 2)
    cards = {card.title: card for card in add_cards(board, platform, "ABCD")}
    platform.project.contents = [None, *(platform.issue(cards[title].id) for title in in_project)]
    github.page_size = 2
    moved = "A" if wanted.startswith("B") else "D"
    above, _, below = wanted.partition(moved)

    board.reorder(cards[moved], cards.get(above[-1:]), cards.get(below[:1]))

    assert backlog(board) == wanted
    joined = {issue.title for issue in filter(None, platform.project.contents)}
    assert joined == {*in_project, *above, moved}


def test_a_place_is_found_when_the_neighbour_above_has_been_started(board, platform, github):
    _, b, c, d = add_cards(board, platform, "ABCD")
    platform.move(b.id, "in-progress")
    github.requests.clear()

    board.reorder(d, b, c)

    assert github.requests == ["QueueAndProject", "LineUp"]
    assert backlog(board) == "ADC"


def test_an_archived_item_is_restored_to_be_moved(board, platform):
    a, b = add_cards(board, platform, "AB")
    platform.project.item_of(platform.issue(b.id)).is_archived = True

    board.reorder(b, None, a)

    assert backlog(board) == "BA"


def test_moving_names_the_scope_that_it_needs(board, platform):
    a, b = add_cards(board, platform, "AB")
    platform.people["me"].scopes = {"repo", "read:project"}

    with pytest.raises(ClawbanError) as raised:
        board.reorder(b, None, a)

    assert raised.value.code is Code.FORBIDDEN
    assert "`gh auth refresh -s project`" in raised.value.hint


def test_without_that_scope_a_typed_task_still_becomes_a_ticket(clawban, platform):
    platform.people["me"].scopes = {"repo", "read:project"}
    clawban.todo.write_text("- [ ] A #agent\n")

    [warning] = clawban.ok("sync")["warnings"]

    assert "lacks the scope project" in warning
    assert "- [ ] [GH-1]" in clawban.todo.read_text()


def test_a_server_without_dependencies_keeps_its_sub_issues(board, platform, github):
    fields = ("Issue.blockedBy", "Issue.blocking", "Issue.relatesTo", "Mutation.addBlockedBy")
    github.world.lacking = frozenset((*fields, "ProjectV2ItemFieldMultiSelectValue"))
    card, epic = add_cards(board, platform, "AB")

    board.set_parent(card, epic)
    with pytest.raises(ClawbanError, match="has no issue dependencies"):
        board.add_blocker(card, epic)

    assert [link.relation for link in board.ticket(card.id).links] == ["parent"]
    github.requests.clear()
    assert board.changes(None).cards[0].parent.id == epic.id
    assert github.requests == ["Issues"]


RELATIONS = {
    "parent": "parent",
    "duplicateOf": "duplicate-of",
    "subIssues": "child",
    "blockedBy": "blocked-by",
    "blocking": "blocks",
    "relatesTo": "related",
}


@pytest.mark.parametrize("field", RELATIONS)
def test_a_server_that_lacks_one_relation_tells_all_others(board, platform, github, field):
    issue, other = (platform.issue(platform.add_ticket(title)) for title in "AB")
    issue.parent = issue.duplicate_of = other
    issue.sub_issues = issue.blockers = issue.blocked = issue.related = [other]
    github.world.lacking = frozenset([f"Issue.{field}"])

    told = {link.relation for link in board.ticket("1").links}

    assert told == set(RELATIONS.values()) - {RELATIONS[field]}


def test_a_server_without_any_relation_serves_the_verbs(clawban, platform, github):
    fields = ("parent", "subIssues", "blockedBy", "blocking", "relatesTo", "duplicateOf")
    github.world.lacking = frozenset(f"Issue.{field}" for field in (*fields, "issueType"))

    ticket = clawban.ok("create", "--title", "Carts")["ticket"]["id"]

    assert clawban.ok("next")["ticket"]["id"] == ticket


def test_fields_hold_what_the_token_may_read(board, platform):
    issue = platform.issue(platform.add_ticket("Carts"))
    issue.milestone = record("Milestone", title="Spring", due_on=None)
    issue.issue_type = record("IssueType", name="Bug")
    item = platform.project.item_of(issue)
    item.fill_in("Priority", "SingleSelect", name="P1")
    item.fill_in("Estimate", "Number", number=0)
    item.fill_in("Notes", "Text", text="Ask Ann")
    item.fill_in("Target", "Date", date="2026-03-01")
    item.fill_in("Sprint", "Iteration", title="Sprint 4")
    item.fill_in("Areas", "MultiSelect", options=[record("Option", name="web")])
    another = ProjectV2(platform.project.owner, 2, "Another")
    another.contents.append(issue)
    another.item_of(issue).fill_in("Priority", "SingleSelect", name="P3")
    own = {"Milestone": "Spring", "Type": "Bug"}

    assert dict(board.ticket("1").fields) == own | {
        "Priority": "P1",
        "Estimate": 0,
        "Notes": "Ask Ann",
        "Target": "2026-03-01",
        "Sprint": "Sprint 4",
        "Areas": ["web"],
    }
    issue.project_items = protected
    assert dict(board.ticket("1").fields) == own
    platform.people["me"].scopes = {"repo"}
    assert dict(board.ticket("1").fields) == own
