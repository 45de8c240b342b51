"""Validates the whole branch: the checks, then the proof, then one fresh judge."""

from clawban.app.config.work import Role
from clawban.core.marks import derive_key
from clawban.work.failure import Failure
from clawban.work.job import Job, QuestionError
from clawban.work.ledger import Ruling
from clawban.work.pipeline import checks
from clawban.work.pipeline.commits import commit_the_rest, subject_of
from clawban.work.proof import prove
from clawban.work.results import Account, Judgement, PullRequestText
from clawban.work.roles import sections
from clawban.work.roles.call import call_role
from clawban.work.roles.prompt import branch_diff
from clawban.work.state import (
    AcceptedFeedback,
    DeveloperReports,
    Findings,
    LastTry,
    Plan,
    ValidatorFeedback,
)

_STEP = "validation"
_WRITES_NO_PULL_TEXT = "Leave `title` and `body` null, and `threads` empty: other roles write them."


def validate(job: Job, plan: Plan) -> None:
    """Record that the branch is good, or else what the next plan has to mend."""
    if failures := _find_problems(job, plan):
        problems = [failure.with_output() for failure in failures]
        ValidatorFeedback(plan_number=plan.number, problems=problems).save(job.state)
        if plan.explanation:
            failures.append(Failure(sections.why_no_change(plan)))
        job.count_failure(_STEP, Failure.joined(failures))
        return
    for file in (ValidatorFeedback, LastTry, Findings):
        file.delete(job.state)
    job.ledger.pass_validation(job.state_under(plan))


def _find_problems(job: Job, plan: Plan) -> list[Failure]:
    # A task that was given up can leave changes behind. They are judged with the rest.
    if refusal := commit_the_rest(job):
        return [refusal]
    if not (diff := branch_diff(job)):
        if plan.explanation:
            # As for a parent whose children did it all. Another try would not change that.
            caveats = DeveloperReports.of(job.state).caveats()
            said = "\n\n".join([plan.explanation, *(f"Caveat: {each}" for each in caveats)])
            raise QuestionError(
                f"I found nothing to change: {said}\n\n"
                "If that is right, close this ticket. If not, what is still missing?"
            )
        return [Failure("The branch has no changes.")]
    has_passed = job.was_validated(job.worktree.head())
    if not has_passed and (failures := checks.run_all(job)):
        return failures
    if has_passed and not job.is_thorough:
        return []
    ruling = _standing_ruling(job) or _judge(job, plan, diff)
    return list(map(Failure, ruling.problems))


def _standing_ruling(job: Job) -> Ruling | None:
    """Return the verdict on these very files. A rejection lapses once a person has spoken."""
    ruling = job.ledger.ruling
    if job.is_thorough or not ruling or ruling.tree != job.worktree.tree():
        return None
    return None if ruling.problems and ruling.heard != _heard(job) else ruling


def _judge(job: Job, plan: Plan, diff: str) -> Ruling:
    earlier = job.ledger.ruling
    told: dict[str, sections.Section] = {
        "Plan": sections.plan(plan),
        "Pull request feedback": sections.feedback_in_hand(job),
        "What the last judge rejected, on an earlier try": (
            "\n".join(earlier.problems) if earlier else ""
        ),
        "The developer's own account, which nobody has verified": "\n\n".join(
            DeveloperReports.of(job.state).summaries
        ),
        "The developer's caveats": sections.caveats(job),
        "Checks": sections.checks_run(job),
        "Proof, as Clawban measured it": "\n".join(prove(job).lines()),
        "Diff": diff,
    }
    instruction = _WRITES_NO_PULL_TEXT if job.is_thorough else sections.how_to_reply(job)
    said = call_role(job, Role.GATEKEEPER, Judgement, told, _STEP, instruction=instruction)
    problems = [] if said.approved else said.problems or ["The gatekeeper rejected the branch."]
    ruling = Ruling(tree=job.worktree.tree(), heard=_heard(job), problems=problems)
    if problems:
        job.ledger.reject(ruling)
        return ruling
    AcceptedFeedback.keep_replies(job.state, said.threads, with_earlier=True)
    account = _account(job, said)
    job.ledger.approve(ruling, account, _pull_text(job, said, account))
    return ruling


def _account(job: Job, said: Judgement) -> Account:
    reports = DeveloperReports.of(job.state)
    return Account(
        summary=said.summary or "\n\nThen: ".join(reports.summaries) or job.ledger.ticket.summary,
        caveats=list(dict.fromkeys([*reports.caveats(), *said.caveats])),
        try_it=said.try_it or "",
    )


def _pull_text(job: Job, said: Judgement, account: Account) -> PullRequestText | None:
    """Return the pull request's text, or None to have the `pr_creator` write it."""
    if job.is_thorough:
        return job.ledger.pull_text if job.was_validated(job.worktree.head()) else None
    title = (said.title or "").strip() or subject_of(job.ledger.ticket.summary)
    return PullRequestText(title=title or job.key, body=said.body or account.summary)


def _heard(job: Job) -> str:
    feedback = AcceptedFeedback.load(job.state)
    fingerprints = (item.fingerprint for item in feedback.items) if feedback else ()
    return derive_key(job.ledger.ticket.input_digest, *fingerprints)
