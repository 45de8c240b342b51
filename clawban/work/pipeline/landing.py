"""Lands one accepted commit: merges the base in, runs the checks, and has the forge merge it.

No agent is called and no worktree changes. Each step reads what is there, so a run that was killed
anywhere is simply repeated.
"""

from collections.abc import Iterator
from functools import partial

from clawban.forges.port import Forge, Landing, NotYetError, PullRequest
from clawban.forges.workflow_scope import scope_advice
from clawban.work import state
from clawban.work.forge import branch_comments, follow_up, merges, stack
from clawban.work.git.combining import merge_commit, merged_tree, own_commits
from clawban.work.git.repository import Base
from clawban.work.ignored_files import IgnoredFiles
from clawban.work.job import Job
from clawban.work.ledger import Ledger
from clawban.work.pipeline import checks
from clawban.work.text import one_line
from clawban.work.workspace import Workspace


class NeedsChangeError(Exception):
    """Accepted work does not go with the base as it now is. The text says why."""


def contained(workspace: Workspace, ledger: Ledger, commit: str) -> Iterator[Ledger]:
    """Yield the other work of which `commit` would bring commits into the base."""
    git = workspace.repository.git
    if not (base := ledger.base and workspace.forge_of(ledger).base_tip(ledger.base)):
        return
    brought = own_commits(git, commit, base)
    places = ("refs/heads/", f"refs/remotes/{workspace.repository.remote}/")
    listing = git.run(
        "for-each-ref", "--format=%(refname) %(objectname)", *(f"{p}clawban" for p in places)
    )
    refs = dict(map(str.split, listing.splitlines()))
    for other in workspace.ledgers():
        is_wholly_merged = other.landed_commit and other.pull_url
        if other.branch == ledger.branch or other.start_commit is None or is_wholly_merged:
            continue
        tips = [refs.get(place + other.branch) for place in places] + [other.delivered_commit]
        not_theirs = filter(None, (other.start_commit, other.landed_commit))
        theirs = git.attempt("rev-list", *filter(None, tips), "--not", *not_theirs).stdout.split()
        # A ledger that was rebuilt from comments may not know that its work builds on this.
        if brought.intersection(theirs) and commit not in theirs:
            yield other


def prepare(job: Job, accepted: str, red: set[str]) -> Landing:
    """Return the accepted commit merged with the base, once that has passed the checks.

    Raises `NotYetError` or `NeedsChangeError`. `red` keeps the merges that fail as their base does.
    """
    ledger, workspace = job.ledger, job.run.workspace
    git, forge = workspace.repository.git, workspace.forge_of(ledger)
    pull = forge.find(ledger.branch)
    base, head = _base_and_head(job, forge, pull, accepted)
    _require_all_below(job, accepted, base)
    forks = _forks(job, accepted, base)
    if (tree := merged_tree(git, base.commit, accepted, forks)) is None:
        raise NeedsChangeError(f"it conflicts with `{base.branch}`")
    if head not in (accepted, ledger.landing_merge) and not (
        git.is_ancestor(accepted, head)
        and not own_commits(git, head, accepted, base.commit)
        and merged_tree(git, base.commit, head, forks) == tree
    ):
        raise NotYetError(
            f"{ledger.pull_url} has changed since the commit that was accepted. Untick the ticket "
            "and reply to get a new receipt, or merge the pull request yourself."
        )
    merged = _merge(job, tree, base, head)
    _ensure_worktree(job, ledger.shared_commit or accepted)
    to_check = accepted if _tree_of(job, accepted) == tree else merged
    if merged in red or not checks.pass_on(job, to_check):
        if merged in red or not checks.pass_on(job, base.commit):
            red.add(merged)
            raise NotYetError(f"The checks fail on `{base.branch}`, also without this work.")
        raise NeedsChangeError(f"the checks fail once `{base.branch}` is merged in")
    if pull and pull.lost_its_base:
        ledger.link_pull(forge.retarget(pull, base.branch).url)
    is_plain = not forks or merged_tree(git, base.commit, head) == tree
    push = partial(_push, job, merged)
    return Landing(ledger.branch, base.branch, base.commit, head, merged, is_plain, push)


def _ensure_worktree(job: Job, commit: str) -> None:
    """The checks and hooks start from it. One that is made anew leaves the branch free."""
    is_new = not job.folder.exists()
    with IgnoredFiles(job.folder).made_by_commands():
        job.worktree.ensure(commit)
    state.prepare(job.state)
    if is_new:
        job.worktree.shared_branch.release()


def _base_and_head(
    job: Job, forge: Forge, pull: PullRequest | None, accepted: str
) -> tuple[Base, str]:
    """Return where the work lands, and the commit that the forge would merge."""
    ledger, workspace = job.ledger, job.run.workspace
    name = ledger.base or workspace.repository.fetch_base(workspace.settings.base).branch
    tip, head = forge.shared_tip(ledger.branch), accepted
    if pull:
        if follow_up.has_ended(pull) or tip is None:
            raise NotYetError(f"{pull.url} is closed. Reopen it.")
        # A person may have aimed it at another base.
        name, head = name if branch_comments.is_ticket_branch(pull.base) else pull.base, tip
    if not workspace.repository.git.commit_of(accepted):
        raise NotYetError(f"The accepted commit `{accepted[:12]}` is not in this repository.")
    if not (commit := forge.base_tip(name)):
        raise NotYetError(f"There is no branch `{name}` to merge it into.")
    return Base(name, commit), head


def _require_all_below(job: Job, accepted: str, base: Base) -> None:
    """Raise `NotYetError` while the commit contains another ticket's that have not landed."""
    ledger, workspace = job.ledger, job.run.workspace
    names = [
        other.ticket.key
        for other in contained(workspace, ledger, accepted)
        if other.landed_commit or not merges.is_merged(workspace, other)
    ]
    here = {each.branch for each in workspace.ledgers()}
    brought = workspace.repository.git.run("rev-list", f"{base.commit}..{accepted}").split()
    shared = job.run.forge.shared_branches("clawban/")
    below = dict.fromkeys([*ledger.stack, *(name for name in shared if shared[name] in brought)])
    names += (
        f"`{branch}`"
        for branch in below  # These may be other machines' work.
        if branch not in here and stack.nearest_unmerged(job.run, [branch], base).branch == branch
    )
    names += (
        each.name
        for each in ledger.foundations
        if each.branch and each.branch not in here and not each.is_merged
        if not merges.base_has(workspace, ledger, each.commit)
    )
    if names:
        raise NotYetError(
            f"It contains commits of {' and '.join(names)}, which must be accepted and land first."
        )


def _forks(job: Job, accepted: str, base: Base) -> list[str]:
    """Return the forks for the merge. The local base may lack what the work got from the remote."""
    workspace = job.run.workspace
    origin = workspace.repository.fetch_base(base.branch)
    forks = merges.forks(workspace, job.ledger, base, origin)
    fork_point = workspace.repository.fork_point(accepted, origin)
    if forks and not workspace.repository.git.is_ancestor(fork_point, base.commit):
        raise NotYetError(f"Your `{base.branch}` is behind the remote's. Pull it first.")
    return forks


def _merge(job: Job, tree: str, base: Base, head: str) -> str:
    """Return a commit of `tree` that has the base and the head. One that was checked is reused."""
    ledger, git = job.ledger, job.run.workspace.repository.git
    # A fast-forward to a branch that merged the base in would turn the base into its side branch.
    steps = git.run("rev-list", "--first-parent", "--count", f"{base.commit}..{head}")
    if _tree_of(job, head) == tree and git.commit_of(f"{head}~{steps}") == base.commit:
        return head
    if last := ledger.landing_merge:
        made_of = git.attempt("rev-parse", f"{last}^{{tree}}", f"{last}^@").stdout.split()
        if made_of == [tree, base.commit, head]:
            return last
    message = job.run.masked(f"Merge {job.key}: {one_line(ledger.ticket.summary)}")
    ledger.prepare_landing(merged := merge_commit(git, tree, [base.commit, head], message))
    return merged


def _tree_of(job: Job, commit: str) -> str:
    return job.run.workspace.repository.git.run("rev-parse", f"{commit}^{{tree}}")


def _push(job: Job, commit: str, branch: str) -> None:
    with IgnoredFiles(job.folder).made_by_commands():
        refusal = job.worktree.push_to(branch, commit)
    if refusal:
        reason = f"The push to `{branch}` was refused: {refusal.command} {refusal.fate}."
        raise NotYetError(reason + scope_advice(refusal.reason), refusal.reason)
