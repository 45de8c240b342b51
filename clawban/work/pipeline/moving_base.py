"""Merges what the base has gained, and has the developer resolve the conflicts.

The ledger names the merge before it begins, so a run can be killed anywhere in it.
"""

from clawban.app.config.work import Role
from clawban.work.failure import Failure
from clawban.work.git.merge import Merge
from clawban.work.git.repository import Base
from clawban.work.job import CapError, Job
from clawban.work.ledger import OpenMerge
from clawban.work.pipeline.commits import commit_the_rest
from clawban.work.results import Development
from clawban.work.roles import sections
from clawban.work.roles.call import call_role
from clawban.work.state import DeveloperReports, LastTry, Plan, ReviewFeedback

_STEP = "merging the base"
_INSTRUCTION = (
    "Your work: a merge of `{base}` into this branch is open, and the section Task lists the "
    "files that git could not merge. The ticket is only background: add nothing for it. "
    "Edit each file so that it keeps what both sides meant, and leave no conflict marker. `HEAD` "
    "is this ticket's work. The other side is the work of others: do not undo it. A file with no "
    "markers is binary, or one side deleted it: `git status` tells which. Keep or delete it. "
    "`git log HEAD..MERGE_HEAD` tells what the others did. You need not stage the files or add "
    "tests. Do not abort, rebase or commit the merge, and leave the commit's subject and body "
    "null. Give a `summary` of the merge alone, and no caveat that was given before."
)


def resume(job: Job, base: Base) -> None:
    """Finish the merge that a kill or a question left open."""
    if (record := job.ledger.merge) and not _finish(job, record, base):
        job.ledger.drop_merge()


def is_between_tasks(job: Job) -> bool:
    """A merge in the middle of a task would show in its review."""
    plan, worktree = Plan.load(job.state), job.worktree
    is_begun = plan and plan.pending_tasks and plan.approved_commit != worktree.head()
    return not (is_begun or worktree.uncommitted_files())


def take_in(job: Job, base: Base) -> None:
    ledger, worktree = job.ledger, job.worktree
    while (start := ledger.start_commit) and start != base.commit:
        if worktree.git.is_ancestor(base.commit, "HEAD"):
            ledger.start_from(base.commit)
            break
        _commit_the_rest(job)
        ledger.open_merge(record := OpenMerge(ours=worktree.head(), theirs=base.commit))
        if record.ours == start and not ledger.shared_commit:
            worktree.git.run("reset", "--keep", base.commit)  # It has nothing of its own yet.
            worktree.update_submodules()
        else:
            merge = Merge(worktree, record.ours, record.theirs)
            merge.begin(start)
            if _has_nothing_new(job, start, base) and not merge.take_over():
                merge.abort()
                worktree.update_submodules()
                break
        if not _finish(job, record, base):
            job.count_failure(_STEP, Failure("The merge was aborted."))
    ledger.drop_merge()


def _has_nothing_new(job: Job, start: str, base: Base) -> bool:
    """Tell whether the branch has nothing new to publish. It is then merged only for a conflict."""
    ledger, git = job.ledger, job.worktree.git
    feedback = ReviewFeedback.load(job.state)
    # The forge's checks run on the result of the merge, so a failure may show only there.
    has_failed_check = feedback and any(item.kind == "check" for item in feedback.items)
    return (
        ledger.was_delivered
        and job.worktree.head() in (ledger.delivered_commit, ledger.shared_commit)
        and git.is_ancestor(start, base.commit)
        and not (ledger.stack or ledger.sent_back or has_failed_check)
    )


def _finish(job: Job, record: OpenMerge, base: Base) -> bool:
    """False if someone has aborted the merge."""
    merge = Merge(job.worktree, record.ours, record.theirs)
    if merge.is_open():
        conflicts = sorted({*record.conflicts, *merge.take_over()})
        job.ledger.open_merge(record := record.model_copy(update={"conflicts": conflicts}))
    job.say(f"merging {base.branch}")
    problem, is_resolved = "", not (record.conflicts and merge.is_open())
    while merge.is_open() or merge.is_committed():
        if is_resolved and not merge.with_markers(record.conflicts):
            if merge.is_open():
                merge.commit(f"Merge branch '{base.branch}' into {job.ledger.branch}")
            else:
                _commit_the_rest(job)
            _note_merged(job, record)
            return True
        problem = _resolve(job, merge, record.conflicts, base, problem)
        if not (is_resolved := not problem):
            job.count_failure(_STEP, Failure(problem))
    return False


def _resolve(job: Job, merge: Merge, conflicts: list[str], base: Base, last_problem: str) -> str:
    """Returns what is still wrong."""
    job.ledger.hear(job.current_ticket())
    told: dict[str, sections.Section] = {
        "Checks that must pass": sections.checks_to_pass(job),
        "Task": [sections.Quote("Resolve the conflicts in these files", "\n".join(conflicts))],
        "Previous try": last_problem,
    }
    result = call_role(
        job,
        Role.DEVELOPER,
        Development,
        told,
        _STEP,
        instruction=f"{_INSTRUCTION.format(base=base.branch)}\n\n{sections.network(job)}",
        resumes=bool(last_problem),
    )
    DeveloperReports.add(job.state, f"merge into {job.worktree.head()}", caveats=result.caveats)
    if not result.done:
        return f"The conflict with {base.branch} is not resolved: {result.summary}"
    marked = merge.with_markers(conflicts)
    return f"Conflict markers are left in {', '.join(marked)}." if marked else ""


def _commit_the_rest(job: Job) -> None:
    if refusal := commit_the_rest(job):
        raise CapError(f"the base cannot be merged. {refusal.summary}", refusal.output)


def _changed_lines(job: Job, start: str, tip: str) -> list[str]:
    """Return the lines that a patch adds and removes, without their places."""
    plain = ("--unified=0", "--no-color", "--no-ext-diff", "--no-textconv")
    marks = ("--output-indicator-new=>", "--output-indicator-old=<")
    patch = job.worktree.git.run("diff", *plain, *marks, start, tip)
    return sorted(line for line in patch.split("\n") if line.startswith((">", "<")))


def _note_merged(job: Job, record: OpenMerge) -> None:
    start, tree = job.ledger.start_commit or record.ours, job.worktree.tree
    if not record.conflicts and (
        _changed_lines(job, start, record.ours) == _changed_lines(job, record.theirs, "HEAD")
    ):
        job.ledger.carry_ruling(tree(record.ours), tree())
    if (last := LastTry.load(job.state)) and (last.start, last.tip) == (start, record.ours):
        # The try is all that the branch has, so its repair can replace the merge too.
        last.start, last.tip = record.theirs, job.worktree.head()
        last.save(job.state)
    if plan := Plan.load(job.state):
        plan.approved_commit = job.worktree.head()
        plan.save(job.state)
    job.ledger.finish_merge(record, _STEP)
