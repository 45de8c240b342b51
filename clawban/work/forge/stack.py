"""`--stack`: a ticket that builds on the branch of its blocker, which is still in review."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile

from clawban.core.board import Board
from clawban.core.errors import unless_gone
from clawban.core.marks import Kind, derive_key
from clawban.core.plan_graph import Plan
from clawban.core.selection import NoWork
from clawban.core.tickets import Card, Stage
from clawban.forges.port import Delivery
from clawban.work.automation import awaits_review
from clawban.work.forge import branch_comments, foundations
from clawban.work.git.landing import has_landed
from clawban.work.git.repository import Base
from clawban.work.job import Job, Run
from clawban.work.ledger import Ledger, Phase
from clawban.work.privacy import Public


def startable(run: Run, board: Board, no_work: NoWork) -> Iterator[Card]:
    """The tickets that wait only for one blocker, which is in review and has a branch."""
    names = [each.id for each in no_work.waiting if len(each.waits_for) == 1]
    if not (run.stacks and names):
        return
    cards, plan = {card.id: card for card in board.cards(names)}, Plan(board)
    plan.note(cards.values())
    plan.read([awaited.uid for card in cards.values() for awaited in plan.waits_for(card)])
    for card in filter(None, map(cards.get, names)):
        blocker = _only_blocker(plan, card) if card.stage is Stage.BACKLOG else None
        if blocker and awaits_review(board, blocker) and _branches_of(run, board, blocker):
            yield card


def lay(run: Run, board: Board, card: Card, ledger: Ledger) -> None:
    """Note in the ledger what the ticket builds on. From then on it follows without `--stack`."""
    if not run.stacks or ledger.stack or ledger.was_delivered:
        return
    plan = Plan(board)
    # Whatever its stage: a round of the blocker may have begun since this ticket was picked.
    if blocker := _only_blocker(plan, card):
        ledger.build_on(_branches_of(run, board, blocker))
    elif not ledger.start_commit:
        ledger.build_on(_left_by_closed_blockers(board, plan, card))


def must_follow(run: Run, ledger: Ledger) -> bool:
    """Whether the blocker's branch has changed or was merged."""
    if not (ledger.stack and ledger.start_commit and ledger.delivered_commit):
        return False
    repository = run.workspace.repository
    stack_base = nearest_unmerged(run, ledger.stack, repository.fetch_base(ledger.base))
    is_same_branch = stack_base.branch == ledger.stack[0]
    if is_same_branch and repository.git.is_ancestor(stack_base.commit, ledger.start_commit):
        return False
    return not has_landed(repository.git, ledger.delivered_commit, stack_base.commit)


def settle(job: Job, base: Base) -> Base:
    """Return all that the ticket builds on now: the base or its stack, and its foundations."""
    return foundations.add_to(job, _settle_stack(job, base))


def _settle_stack(job: Job, base: Base) -> Base:
    """Return the top of the stack, or the base. The branches that are merged leave the stack."""
    ledger, repository = job.ledger, job.run.workspace.repository
    if not (before := ledger.stack):
        return base
    stack_base = nearest_unmerged(job.run, before, base)
    unmerged = list(dropwhile(lambda branch: branch != stack_base.branch, before))
    if start := ledger.start_commit:
        # The next merge takes out all that led up to `start` and that the new base lacks.
        if unmerged != before and not _was_merged(job.run, before[0], start, stack_base):
            news = Public(
                f"`{before[0]}` is gone, and I do not find its changes in `{stack_base.branch}`. "
                "They stay on this ticket's branch, and show in its diff."
            )
            job.channel.report(news, key=derive_key("gone", before[0]))
            start = repository.fork_point(start, stack_base)
        elif repository.git.is_ancestor(start, base.commit):
            start = repository.fork_point(start, stack_base)
    ledger.move_onto(ledger.base if unmerged else stack_base.branch, unmerged, start)
    return stack_base


def _was_merged(run: Run, branch: str, start: str, stack_base: Base) -> bool:
    """For a branch that has left the stack: merged, or only deleted."""
    pull = run.forge.find(branch)
    return (
        (pull is not None and pull.state == "MERGED")
        or _tip(run, branch) is not None
        or has_landed(run.workspace.repository.git, start, stack_base.commit)
    )


def nearest_unmerged(run: Run, branches: Sequence[str], base: Base) -> Base:
    """Return the first of a stack's branches that is not merged, or else the base."""
    if not branches:
        return base
    workspace, branch = run.workspace, branches[0]
    pull = run.forge.find(branch)
    if pull and pull.state == "MERGED":
        # The base is fetched again, as the merge may be newer than it.
        if branch_comments.is_ticket_branch(pull.base):
            return nearest_unmerged(run, branches[1:], workspace.repository.fetch_base(base.branch))
        return workspace.repository.fetch_base(pull.base)
    tip = _tip(run, branch)
    if tip and pull and pull.state == "OPEN":
        return Base(branch, tip)
    below = nearest_unmerged(run, branches[1:], base)
    if tip is None:
        return below
    git, targets = workspace.repository.git, dict.fromkeys((base, below))
    return next((each for each in targets if has_landed(git, tip, each.commit)), Base(branch, tip))


def _tip(run: Run, branch: str) -> str | None:
    repository = run.workspace.repository
    if not run.forge.shares_branches and (
        local := repository.git.commit_of(f"refs/heads/{branch}")
    ):
        # In the middle of a round, the branch holds commits that nobody has judged.
        busy = (each for each in run.workspace.ledgers() if each.phase is not Phase.DONE)
        return next((each.delivered_commit for each in busy if each.branch == branch), "") or local
    return repository.fetch(branch) if repository.has_remote else None


def _only_blocker(plan: Plan, card: Card) -> Card | None:
    """All that it waits for, unless that is its child or is cancelled."""
    awaited = plan.waits_for(card)
    for blocker in plan.read([awaited[0].uid] if len(awaited) == 1 else []):
        if not blocker.cancelled and (blocker.parent is None or blocker.parent.uid != card.uid):
            return blocker
    return None


def _branches_of(run: Run, board: Board, card: Card) -> list[str]:
    """Its branch and those under that, or none if it has no branch within reach."""
    for ledger in run.workspace.ledgers():
        is_delivered = ledger.was_delivered or ledger.phase is Phase.DONE
        if ledger.board_ref == board.ref(card) and is_delivered and _tip(run, ledger.branch):
            return [ledger.branch, *ledger.stack]
    # A branch that was pushed can be built on, also by a run that pushes nothing.
    is_in_reach = run.workspace.repository.has_remote and not run.forge.shares_branches
    forge = run.workspace.forge(Delivery.PUSH) if is_in_reach else run.forge
    found = branch_comments.find(forge, card.id, _agents_comments(board, card.uid))
    return [found.branch, *found.stack] if found else []


def _left_by_closed_blockers(board: Board, plan: Plan, card: Card) -> list[str]:
    """A blocker that was merged into the branch under it has not reached the base yet."""
    closed = (b for each in plan.read([card.uid]) for b in each.blockers or () if b.closed)
    for blocker in closed:
        for last_word in _agents_comments(board, blocker.uid)[-1:]:
            if branches := branch_comments.stack_in(last_word)[0]:
                return branches
    return []


def _agents_comments(board: Board, uid: str) -> list[str]:
    with unless_gone():
        comments = board.thread(board.exact_name(uid)).comments
        return [c.body for c in comments if c.mark and c.mark.kind in (Kind.ASK, Kind.COMPLETE)]
    return []
