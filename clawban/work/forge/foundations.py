"""Gives a ticket the code of its closed blockers and children, though it is not merged yet.

Each such commit is a *foundation*. The branch starts from the base with all of them merged in, so
they are no part of the ticket's own diff.
"""

import re
from collections.abc import Iterator

from clawban.core.acceptance import read_acceptance, receipt_of
from clawban.core.board import Board
from clawban.core.marks import Kind
from clawban.core.plan_graph import Plan
from clawban.core.tickets import Card, Relative, Thread
from clawban.forges.port import Delivery
from clawban.work.forge import branch_comments, merges
from clawban.work.git.combining import merge_commit, merged_tree, own_commits
from clawban.work.git.landing import has_landed
from clawban.work.git.repository import Base
from clawban.work.job import Job, QuestionError, Run
from clawban.work.ledger import Foundation, Ledger

_RELEASED_TIP = re.compile(r"The branch is at `([0-9a-f]{12})`\.\s*\Z")


def lay(job: Job, board: Board, card: Card, base: Base) -> None:
    """Record the ticket's foundations. Before it starts, ask about work that nobody accepted."""
    ledger, missing = job.ledger, []
    found = {each.name: each for each in ledger.foundations}
    for thread, work in _closed_work(job.run, board, card):
        is_at_hand = job.run.workspace.repository.git.commit_of(work.commit) is not None
        if work.is_merged or _is_in(job.run, work, base) or read_acceptance(board, thread):
            if is_at_hand:
                found[work.name] = work
            elif not work.is_merged:
                missing.append(f"The accepted work of {work.name} is not within my reach.")
        else:
            missing.append(f"{work.name} was closed, but its work is neither accepted nor merged.")
    unasked = [sentence for sentence in missing if not _was_answered(ledger, sentence)]
    if unasked and not ledger.start_commit:
        raise QuestionError(
            f"{' '.join(unasked)} If this ticket needs that code, first run `clawban work land` "
            "with that ticket's id, or merge it yourself. Otherwise I start without it. Go on?"
        )
    ledger.rest_on(list(found.values()))


def add_to(job: Job, top: Base) -> Base:
    """Return `top`, which is the base or a blocker's branch, with the foundations that it lacks."""
    ledger, repository = job.ledger, job.run.workspace.repository
    git, start = repository.git, ledger.start_commit
    lacking = {
        each.name: each.commit if not each.is_merged else repository.fetch_base(ledger.base).commit
        for each in _with_news(job)
        if not _is_in(job.run, each, top)
    }
    parts = [top.commit, *lacking.values()]
    has_all = start and lacking and all(git.is_ancestor(part, start) for part in parts)
    if start and has_all and not own_commits(git, start, *parts):
        return Base(top.branch, start)
    combined = top.commit
    for name, commit in lacking.items():
        if (merged := _combine(job, combined, commit, name)) is None:
            raise QuestionError(
                f"This ticket builds on {name}, which conflicts with `{top.branch}` or with other "
                "work that it builds on. Run `clawban work land`, which sends back what conflicts. "
                "Is that settled?"
            )
        combined = merged
    return Base(top.branch, combined)


def _combine(job: Job, target: str, commit: str, name: str) -> str | None:
    """Return a commit that has both, or None if they conflict."""
    workspace = job.run.workspace
    git = workspace.repository.git
    if git.is_ancestor(commit, target):
        return target
    if git.is_ancestor(target, commit):
        return commit
    new = set(git.run("rev-list", f"{target}..{commit}").split())
    landed = (each.landed_commit for each in workspace.ledgers())
    squashed = [each for each in landed if each and each in new and has_landed(git, each, target)]
    tree = merged_tree(git, target, commit, squashed)
    return tree and merge_commit(git, tree, [target, commit], f"Build on {name}")


def _with_news(job: Job) -> Iterator[Foundation]:
    """Yield the foundations, of which one may have been merged since they were recorded."""
    workspace = job.run.workspace
    ledgers = {each.branch: each for each in workspace.ledgers()} if job.ledger.foundations else {}
    for each in job.ledger.foundations:
        known = ledgers.get(each.branch or "")
        is_merged = each.is_merged or bool(known and _is_merged_upstream(job.run, known))
        yield each.model_copy(update={"is_merged": is_merged})


def _is_merged_upstream(run: Run, ledger: Ledger) -> bool:
    """Tell whether work is in the base that tickets start from, which is the remote's if any."""
    workspace = run.workspace
    is_only_here = workspace.repository.has_remote and ledger.delivery is Delivery.NONE
    return not is_only_here and merges.is_merged(workspace, ledger)


def _is_in(run: Run, work: Foundation, base: Base) -> bool:
    git = run.workspace.repository.git
    return git.commit_of(work.commit) is not None and has_landed(git, work.commit, base.commit)


def _closed_work(run: Run, board: Board, card: Card) -> Iterator[tuple[Thread, Foundation]]:
    """Yield the work of the done tickets that this one waited for.

    One with no work of its own, such as a parent, stands for its blockers and children.
    """
    plan, seen = Plan(board), {card.uid}
    plan.note([card])
    relatives = [each for whole in plan.read([card.uid]) for each in _awaited(whole)]
    relatives += (each for above in plan.ancestors(card) for each in above.blockers or ())
    while level := list({r.uid: r for r in relatives if r.is_done and r.uid not in seen}.values()):
        seen.update(each.uid for each in level)
        without_work = []
        for thread in board.relatives(None, level):
            if work := _work_of(run, board, thread):
                yield thread, work
            else:
                without_work.append(thread.card.uid)
        relatives = [each for whole in plan.read(without_work) for each in _awaited(whole)]


def _awaited(card: Card) -> tuple[Relative, ...]:
    return (*(card.blockers or ()), *(card.children or ()))


def _work_of(run: Run, board: Board, thread: Thread) -> Foundation | None:
    """Return the commit that `clawban work` delivered for a ticket, here or on another machine."""
    workspace, name, ref = run.workspace, thread.card.id, board.ref(thread.card)
    repository = workspace.repository
    known = next((each for each in workspace.ledgers() if each.board_ref == ref), None)
    said = [c.body for c in thread.comments if c.mark and c.mark.kind is Kind.COMPLETE][-1:]
    released = [commit for text in said for commit in _RELEASED_TIP.findall(text)]
    commit = receipt.commit if (receipt := receipt_of(thread)) else next(iter(released), None)
    if known:
        commit = commit or known.landed_commit or merges.delivered_commit(workspace, known)
    if commit is None:
        return None
    if known and repository.git.commit_of(commit):
        is_merged = _is_merged_upstream(run, known)
        return Foundation(name=name, commit=commit, branch=known.branch, is_merged=is_merged)
    branch, is_merged = None, known is not None and merges.is_merged(workspace, known)
    if repository.has_remote and (way := branch_comments.delivery_in("".join(said))):
        forge = workspace.forge(way)
        if found := branch_comments.find(forge, name, said):
            forge.shared_tip(branch := found.branch)
        url = branch_comments.pull_url_in("".join(said))
        is_merged = is_merged or bool(url and forge.was_merged(url))
    return Foundation(name=name, commit=commit, branch=branch, is_merged=is_merged)


def _was_answered(ledger: Ledger, sentence: str) -> bool:
    """Tell whether a person has replied to a question with this sentence in it."""
    remarks = ledger.ticket.conversation
    asked = [n for n, each in enumerate(remarks) if each.by == "agent" and sentence in each.text]
    return bool(asked) and any(each.by == "person" for each in remarks[asked[0] :])
