"""The pull request: opening it, fetching its feedback, and answering that after the push."""

import re
from collections.abc import Iterable
from functools import partial

from clawban.app.config.work import Role
from clawban.forges.port import Address, Check, Feedback, PullRequest
from clawban.work import receipt
from clawban.work.failure import Failure
from clawban.work.forge import branch_comments, follow_up, remote_branch
from clawban.work.git.repository import Base
from clawban.work.job import CapError, Job, QuestionError
from clawban.work.results import PullRequestText, ThreadReplies, ThreadReply
from clawban.work.roles import sections
from clawban.work.roles.call import call_role
from clawban.work.roles.prompt import branch_diff
from clawban.work.state import AcceptedFeedback, Plan, ReviewFeedback
from clawban.work.text import one_line

_MOST_LOGS = 5
"""A matrix fails in the same way many times over."""
_CHECK_STEP = "on the pull request, "
_QUESTION_MARK = re.compile(r"\?(?![\w.])")
"""Not that of a URL's query, or of `?.` in code."""
_REPLY_AGAIN = "Each item of the feedback holds a question, and has had no reply. Give each one."


def publish(job: Job, plan: Plan, base: Base) -> None:
    """Deliver the branch as far as the forge goes: push it, and open or update its pull request."""
    forge, ledger = job.run.forge, job.ledger
    _refuse_if_ended(job, known := forge.find(ledger.branch))
    # Only a stack changes the base. Any other difference is a person's choice.
    is_stacked = known and branch_comments.is_ticket_branch(known.base)
    if known and is_stacked and (known.base != base.branch or known.lost_its_base):
        ledger.link_pull(forge.retarget(known, base.branch).url)
    remote_branch.push(job, base)
    if pull := forge.publish(ledger.branch, base.branch, partial(_describe, job, plan)):
        ledger.link_pull(pull.url)
        _end_round(job, pull)
        ledger.record_pull_fate(None)


def _describe(job: Job, plan: Plan, address: Address) -> tuple[str, str]:
    """Return the pull request's title and body."""
    ledger = job.ledger
    if (written := ledger.pull_text) is None:
        given = {
            "Plan": sections.plan(plan),
            "Checks": sections.checks_run(job),
            "Diff": branch_diff(job),
        }
        written = call_role(job, Role.PR_CREATOR, PullRequestText, given, "publishing")
        ledger.describe_pull(written)
    title = job.run.masked(one_line(written.title))
    text = receipt.for_pull_request(job, written.body)
    return title, f"{text}\n\n{job.channel.link(*address)}".strip()


def fetch_feedback(job: Job, base: Base) -> None:
    """Put before the planner what is new, or else what is still unresolved."""
    ledger = job.ledger
    if (status := follow_up.read(job.run, ledger)) is None:
        return
    _refuse_if_ended(job, status.pull)
    causes = follow_up.new_causes(status, ledger)
    if causes.conflict:
        ledger.handle_feedback({causes.conflict})  # Each round merges the base anyway.
    feedback, checks = causes.feedback, causes.checks
    known = _in_this_round(job)
    follows_stack = bool(ledger.stack) and base.commit != ledger.start_commit
    if not (any(causes) or known or follows_stack):  # Then a person has asked for this round.
        unheard = follow_up.unhandled(status, ledger)
        feedback = [item for item in status.feedback if item.kind == "thread" or item in unheard]
        checks = follow_up.failed(status)
    failures = {check: follow_up.as_feedback(check, status.pull.head_commit) for check in checks}
    if any(item.fingerprint not in known for item in (*feedback, *failures.values())):
        uncounted = [check for check in causes.checks if failures[check].fingerprint not in known]
        _count_tries(job, causes, uncounted)
        for check in checks[:_MOST_LOGS]:
            failures[check].log = job.run.forge.end_of_log(check)
        ReviewFeedback(items=[*feedback, *failures.values()]).save(job.state)


def _refuse_if_ended(job: Job, pull: PullRequest | None) -> None:
    if pull and follow_up.has_ended(pull):
        job.ledger.record_pull_fate("merged" if pull.state == "MERGED" else "closed")
        remedy = "More changes need a new ticket." if pull.state == "MERGED" else "Reopen it first."
        raise CapError(f"{pull.url} was {pull.state.lower()}. {remedy}")


def _in_this_round(job: Job) -> set[str]:
    """The fingerprints of what a round that was cut off has in hand."""
    file = ReviewFeedback.load(job.state) or AcceptedFeedback.load(job.state)
    return {item.fingerprint for item in file.items} if file else set()


def _count_tries(job: Job, causes: follow_up.Causes, uncounted: list[Check]) -> None:
    """A round has new tries, but a check's failures add up until a person says something."""
    ledger, tries = job.ledger, job.run.workspace.settings.tries
    by_bots_alone = all(item.by_bot for item in causes.feedback)
    ledger.renew_tries(but_for=lambda step: by_bots_alone and step.startswith(_CHECK_STEP))
    if causes.feedback:
        ledger.count_feedback_round(by_bots_alone=by_bots_alone)
    for check in uncounted:
        # The reason is published, so it is a link and never the log.
        reason = f"see {check.url}." if check.url else "see the pull request."
        job.count_failure(_CHECK_STEP + follow_up.named(check), Failure(reason), cap=tries + 1)


def _end_round(job: Job, pull: PullRequest) -> None:
    if (accepted := AcceptedFeedback.load(job.state)) is None:
        return
    unanswered = _reply_to_all(job, pull, accepted)
    unmended = _unmended_checks(job, accepted.items)
    AcceptedFeedback.delete(job.state)
    job.ledger.handle_feedback({item.fingerprint for item in accepted.items})
    questions = []
    if unanswered:
        places = " and ".join(item.url or pull.url for item in unanswered)
        questions.append(f"I found no answer to {places}. Can you give one, or tell me what to do?")
    if unmended:
        questions.append(
            f"On {pull.url}, {' and '.join(map(follow_up.named, unmended))} failed, and I found "
            "nothing on the branch to change. Can you run that again, or tell me what to do?"
        )
    if questions:
        raise QuestionError("\n\n".join(questions))


def _reply_to_all(job: Job, pull: PullRequest, accepted: AcceptedFeedback) -> list[Feedback]:
    """Returns people's questions that got no reply, even at a second try."""
    # Outside a thread, a bot would take a reply as its cue to say more.
    due = [i for i in accepted.items if i.kind == "thread" or not (i.kind == "check" or i.by_bot)]
    written = {} if job.is_thorough else accepted.replies
    unanswered = [
        *_post(job, pull, [item for item in due if item.id in written], written.values()),
        *_reply(job, pull, [item for item in due if item.id not in written]),
    ]
    questions = []
    for item in unanswered:
        if not item.by_bot and _QUESTION_MARK.search(item.text):
            questions.append(item)
        elif item.kind == "thread":
            job.run.warn(f"The agent gave no reply to {item.url or pull.url}.")
    return _reply(job, pull, questions, _REPLY_AGAIN)


def _reply(
    job: Job, pull: PullRequest, items: list[Feedback], instruction: str = ""
) -> list[Feedback]:
    """Returns those to which the agent gave none."""
    if not items:
        return []
    given: dict[str, sections.Section] = {
        "Pull request feedback": sections.feedback(items),
        "Diff": branch_diff(job),
    }
    result = call_role(
        job, Role.COMMENT_HANDLER, ThreadReplies, given, "replying", instruction=instruction
    )
    return _post(job, pull, items, result.threads)


def _post(
    job: Job, pull: PullRequest, items: list[Feedback], replies: Iterable[ThreadReply]
) -> list[Feedback]:
    """Post each item's reply, and return the items that have none."""
    waiting = {item.id: item for item in items}
    for reply in replies:
        if reply.reply.strip() and (item := waiting.pop(reply.id, None)):
            text = job.run.masked(reply.reply)
            job.run.forge.answer(pull, item, text, resolve=reply.addressed)
    return list(waiting.values())


def _unmended_checks(job: Job, items: list[Feedback]) -> list[Check]:
    """Those that still fail after their first round made no commit, so nothing will rerun them."""
    head, handled = job.worktree.head(), job.ledger.handled_feedback
    tried = {i.fingerprint for i in items if i.kind == "check" and i.version == head} - handled
    if not (tried and (status := follow_up.read(job.run, job.ledger))):
        return []
    failed = follow_up.failed(status)
    return [check for check in failed if follow_up.as_feedback(check, head).fingerprint in tried]
