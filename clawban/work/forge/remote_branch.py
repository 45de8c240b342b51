"""The branch on the remote, to which people and other machines push too."""

from itertools import count

from clawban.work.forge import branch_comments
from clawban.work.git.repository import Base
from clawban.work.job import CapError, Job
from clawban.work.state import (
    AcceptedFeedback,
    CurrentTask,
    Plan,
    ReviewFeedback,
    ValidatorFeedback,
)


def adopt(job: Job, base: Base, *, went_on_elsewhere: bool) -> None:
    """Go on with the branch that the ticket's comments name, if it was pushed from elsewhere."""
    ledger, repository = job.ledger, job.run.workspace.repository
    if ledger.pull_url and not went_on_elsewhere:
        return
    found = branch_comments.find(job.run.forge, job.key, ledger.ticket.handovers)
    if not (found and (tip := job.run.forge.shared_tip(found.branch))):
        return
    if ledger.shared_commit and not (went_on_elsewhere and tip != ledger.shared_commit):
        if found.pull_url:
            ledger.link_pull(found.pull_url)
        return
    if found.branch != ledger.branch and job.folder.exists():
        # The title changed between our start and theirs.
        repository.git.run("branch", "--move", "--", ledger.branch, found.branch)
        ledger.rename_branch(found.branch)
    if job.folder.exists() and job.worktree.is_on_its_branch():
        _give_way(job, tip)
    stacked_at = found.start_commit and repository.git.commit_of(found.start_commit)
    start = stacked_at or repository.fork_point(tip, base)
    ledger.adopt(found.branch, tip, start, found.stack, found.pull_url)


def avoid_namesake(job: Job) -> None:
    """Give new work another branch if the remote has one of its name, as from an earlier board."""
    ledger = job.ledger
    is_begun = ledger.start_commit or ledger.pull_url or ledger.total.calls
    if is_begun or job.run.workspace.repository.local_tip(ledger.branch):
        return
    taken = job.run.forge.shared_branches(ledger.branch)
    if ledger.branch in taken:
        names = (f"{ledger.branch}-{number}" for number in count(2))
        ledger.rename_branch(next(name for name in names if name not in taken))


def _give_way(job: Job, tip: str) -> None:
    """What was left unfinished here has been done again there, and must not be merged into it."""
    worktree = job.worktree
    common = worktree.git.run("merge-base", "HEAD", tip)
    if worktree.has_changes_since(common):
        patch = job.records / f"undone-before-{tip[:12]}.patch"
        worktree.diff(common, "--binary", f"--output={patch}")
        job.run.warn(f"{job.key} went on elsewhere. What was unfinished here is kept in {patch}.")
    worktree.stage()  # So that new files go too.
    worktree.git.run("reset", "--hard", tip)
    for file in (Plan, CurrentTask, ValidatorFeedback, ReviewFeedback, AcceptedFeedback):
        file.delete(job.state)
    job.ledger.give_way()


def heed_target(job: Job, base: Base) -> Base:
    """A person may have aimed the pull request at another base."""
    ledger, workspace = job.ledger, job.run.workspace
    pull = job.run.forge.find(ledger.branch)
    if not pull or pull.state != "OPEN":
        return base
    if pull.base == base.branch or branch_comments.is_ticket_branch(pull.base):
        return base
    chosen = workspace.repository.fetch_base(pull.base)
    start = ledger.start_commit
    if ledger.shared_commit and not ledger.stack:
        start = workspace.repository.fork_point(ledger.shared_commit, chosen)
    ledger.move_onto(chosen.branch, ledger.stack, start)
    return chosen


def catch_up(job: Job, base: Base) -> None:
    """Take in what people have pushed, so that no role takes it for the developer's work.

    What they push while a task is unfinished still shows in that task's review.
    """
    ledger, worktree = job.ledger, job.worktree
    if not (job.run.forge.shares_branches and (ledger.shared_commit or ledger.pull_url)):
        return
    plan, before = Plan.load(job.state), worktree.head()
    theirs, start = worktree.catch_up(ledger.shared_commit), ledger.start_commit
    if (head := worktree.head()) != before:
        fork = worktree.repository.fork_point(head, base)
        # Once a blocker is squashed, git finds a fork that lies before the blocker's commits.
        is_ancestor = worktree.git.is_ancestor
        if not (start and is_ancestor(start, head) and is_ancestor(fork, start)):
            start = fork
        if plan and plan.approved_commit == before:
            plan.approved_commit = head
            plan.save(job.state)
    ledger.share(theirs, start_commit=start)


def push(job: Job, base: Base, commit: str | None = None) -> None:
    """Push the branch, or as far as `commit`. Every push goes through here, and has passed."""
    if not job.run.forge.shares_branches:
        return
    commit = commit or job.worktree.head()
    if not job.has_passed_checks(commit):
        raise CapError(f"the commit `{commit[:12]}` has not passed the checks, so it stays here.")
    job.worktree.push(base, commit)
    job.ledger.share(commit)
