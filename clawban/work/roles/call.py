"""Calls a role: within the budget, with its result validated, and with bounded tries."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from clawban.app.config.work import Role
from clawban.work import history, repository_notes
from clawban.work.agents.base import Call, Reply
from clawban.work.failure import Failure
from clawban.work.git.worktree import Guard
from clawban.work.job import Job, QuestionError
from clawban.work.ledger import Spending
from clawban.work.results import Result, strict_schema
from clawban.work.roles.budget import metered
from clawban.work.roles.conversation import Conversation
from clawban.work.roles.prompt import build_follow_up, build_prompt
from clawban.work.roles.redaction import redacted
from clawban.work.roles.sections import Section, shared
from clawban.work.state import Findings, Notes, preserved

AnyResult = TypeVar("AnyResult", bound=Result)

_EXPLAINING_FIELDS = ("error", "explanation", "reason", "summary")
_EXIT_CODE = re.compile(r"\(exit code (-?\d{1,3})\)")
_CUT_SHORT = "It was stopped at the end of its allowance. Any change that it made is still here."


class _Prompts(NamedTuple):
    whole: str
    session: str | None = None
    follow_up: str = ""


class _Try(NamedTuple):
    reply: Reply
    spent: Spending
    transcript: Path
    is_used_up: bool


def call_role(
    job: Job,
    role: Role,
    shape: type[AnyResult],
    sections: Mapping[str, Section],
    step: str,
    *,
    instruction: str = "",
    resumes: bool = False,
) -> AnyResult:
    """Call a role until it gives a valid result. Raises `QuestionError` or `CapError`.

    `step` names what is being done, for the person and for the count of failures.
    `instruction` is our own text for this one call. Unlike `sections`, it is not fenced off.
    With `resumes`, the developer goes on in its last conversation, if the agent can do that.
    """
    background = shared(job)
    context = {**background, **sections}
    schema = strict_schema(shape)
    overrides = job.run.workspace.layout.config.with_name("prompts")
    was_cut_short = False
    earlier = Conversation.load(job.records) if resumes else None
    while True:
        prompts = _Prompts(build_prompt(role, overrides, instruction, context, schema))
        if earlier:
            follow_up = build_follow_up(role, instruction, earlier.news_in(context))
            prompts = _Prompts(prompts.whole, earlier.session, follow_up)
        with _contained(job, role) as guard:
            tried = _call(job, role, prompts, schema, step, in_full=was_cut_short)
        if role is Role.DEVELOPER:
            earlier = _remember_conversation(job, tried.reply, background)
        if guard.violated:
            found: AnyResult | Failure = Failure("This role must not change files.")
        else:
            found = _result_of(job, role, shape, tried)
        if not isinstance(found, Failure):
            _record(job, f"{role} answered", found.account(), tried)
            return found
        if tried.is_used_up:
            # That costs no try. If a budget has ended, the next call is refused.
            _record(job, f"{role} used up its allowance", found.with_output(), tried)
            was_cut_short, found = True, Failure(_CUT_SHORT)
        else:
            _record(job, f"{role} gave no result", "", tried)
            job.keep_private(found.output, echoed=found.summary)
            job.count_failure(step, found)
        context["Why your previous try failed"] = found.with_output()


def _remember_conversation(
    job: Job, reply: Reply, background: Mapping[str, Section]
) -> Conversation | None:
    """Record the conversation for the next call. One that ended badly is not worth resuming."""
    if reply.session is None or reply.problem is not None:
        Conversation.delete(job.records)
        return None
    conversation = Conversation.after(reply.session, background)
    conversation.save(job.records)
    return conversation


def _result_of(job: Job, role: Role, shape: type[AnyResult], tried: _Try) -> AnyResult | Failure:
    """Validate the reply, and make it fit to be published. Raises `QuestionError`."""
    if (problem := tried.reply.problem) is not None:
        # It quotes what the agent's process printed.
        exit_codes = _EXIT_CODE.findall(problem)
        fate = f"ended with exit code {exit_codes[-1]}" if exit_codes else "gave no result"
        return Failure(f"The {role}'s call {fate}.", problem)
    result = redacted(job, tried.reply.result)
    with suppress(ValidationError):
        repository_notes.apply(job.run, Result.model_validate(result).repository_notes)
    question = _text_in(result, "question")
    if shape.stops_at_question and question and isinstance(result, dict):
        _keep_the_rest(job, role, shape, result)
        _record(job, f"{role} asked", question, tried)
        raise QuestionError(question)
    if isinstance(result, dict) and result.get("caveats") is None:
        caveats = Findings.of(job.state).get(role, {}).get("caveats")
        result = result | {"caveats": caveats} if _is_texts(caveats) else result
    try:
        found = shape.model_validate(result)
    except ValidationError as error:
        return _misfit(result, error)
    Findings.drop(job.state, role)
    return found


def _keep_the_rest(job: Job, role: Role, shape: type[Result], result: dict[str, Any]) -> None:
    """Keep what a result holds besides its question, for the calls that follow the answer."""
    wanted = shape.model_fields.keys() - Result.model_fields.keys()
    rest = {name: value for name, value in result.items() if name in wanted and value}
    if _is_texts(rest.get("notes")):
        Notes.add(job.state, rest.pop("notes"))
    Findings.keep(job.state, role, rest)


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


@contextmanager
def _contained(job: Job, role: Role) -> Iterator[Guard]:
    """Undo what a call must not do. Only the developer may change files."""
    with preserved(job.state):
        if role is not Role.DEVELOPER:
            with job.read_only() as guard:
                yield guard
            return
        before = job.worktree.head()
        try:
            yield Guard()
        finally:
            _undo_revealing_commits(job, before)


def _undo_revealing_commits(job: Job, before: str) -> None:
    """Take back the developer's own commits, but not their files, if a message is private."""
    git = job.worktree.git
    messages = git.attempt("log", "--first-parent", "--format=%B", f"{before}..HEAD").stdout
    if job.without_output(messages) != messages and job.worktree.is_on_its_branch():
        git.run("update-ref", "HEAD", before)


def _call(
    job: Job,
    role: Role,
    prompts: _Prompts,
    schema: Mapping[str, object],
    step: str,
    *,
    in_full: bool,
) -> _Try:
    settings = job.run.workspace.settings
    with metered(job, role, in_full=in_full) as meter:
        transcript = meter.transcript
        transcript.parent.mkdir(exist_ok=True)
        for suffix, text in ((".prompt.md", prompts.whole), (".follow-up.md", prompts.follow_up)):
            if text:
                transcript.with_suffix(suffix).write_text(text, encoding="utf-8", errors="replace")
        job.say(f"{role}, {step}")
        request = Call(
            role=role,
            prompt=prompts.whole,
            schema=schema,
            folder=job.folder,
            package=job.run.workspace.package,
            may_write=role is Role.DEVELOPER,
            model=settings.models.get(role),
            image=job.image if role is Role.TICKET_CREATOR else None,
            transcript=transcript,
            timeout_seconds=meter.allowed.minutes * 60,
            silence_seconds=settings.silence_seconds,
            dollars_left=meter.allowed.dollars,
            on_cost=meter.charge_cost,
            on_tokens=meter.charge_tokens,
            is_out_of_tokens=meter.is_out_of_tokens,
            keeps_session=role is Role.DEVELOPER,
            session=prompts.session,
            follow_up=prompts.follow_up,
        )
        reply = job.run.agent.run(request)
        if reply.dollars is not None:
            meter.charge_cost(reply.dollars)
        if reply.tokens is not None:
            meter.charge_tokens(reply.tokens)
    return _Try(reply, meter.spent, transcript, meter.is_used_up)


def _text_in(result: object, field: str) -> str:
    text = result.get(field) if isinstance(result, dict) else None
    return text.strip() if isinstance(text, str) else ""


def _misfit(result: object, error: ValidationError) -> Failure:
    """Tell why a result is invalid. It may be a line of a log, so only an explanation is public."""
    found = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
    said = " ".join(_text_in(result, field) for field in _EXPLAINING_FIELDS).strip()
    summary = f"The result does not fit the schema ({found}). {said}".strip()
    return Failure(summary, f"It was: {json.dumps(result, ensure_ascii=False)}")


def _record(job: Job, what: str, detail: str, tried: _Try) -> None:
    text = f"{what} ({tried.spent.describe_use()})"
    history.record(job.records, text, detail, tried.transcript.name)
