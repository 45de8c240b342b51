"""`.agent-state/`, through which the roles coordinate. Only the orchestrator writes it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from clawban.core.errors import ClawbanError, Code
from clawban.core.marks import derive_key
from clawban.forges.port import Feedback
from clawban.work.results import PlannedTask, ThreadReply
from clawban.work.text import one_line
from mdbridge.file import write_atomically

FOLDER = ".agent-state"


class StateFile(BaseModel, validate_by_name=True, serialize_by_alias=True):
    file_name: ClassVar[str]
    version: Literal[1] = 1

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        path = folder / cls.file_name
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError as error:
            raise ClawbanError(
                Code.WORK_STOPPED,
                f"{path} is damaged, or from a newer release: {error.errors()[0]['msg']}.",
                "Upgrade Clawban, or delete that file and run the command again.",
            ) from error

    def save(self, folder: Path) -> None:
        write_atomically(folder / self.file_name, f"{self.model_dump_json(indent=2)}\n".encode())

    @classmethod
    def delete(cls, folder: Path) -> None:
        (folder / cls.file_name).unlink(missing_ok=True)


class Remark(BaseModel):
    id: str
    by: Literal["agent", "person"]
    text: str


class WorkTicket(StateFile):
    file_name = "ticket.json"
    key: str
    project_name: str = Field(alias="projectName")
    summary: str
    description: str
    conversation: list[Remark] = []

    @property
    def heard(self) -> set[str]:
        """The ids of the people's remarks."""
        return {remark.id for remark in self.conversation if remark.by == "person"}

    @property
    def input_digest(self) -> str:
        """A digest of all that people have said."""
        said = (remark.text for remark in self.conversation if remark.by == "person")
        return derive_key(self.summary, self.description, *said)

    def reworded(self, summary: str, description: str) -> Self:
        return self.model_copy(update={"summary": summary, "description": description})

    def with_remark(self, by: Literal["agent", "person"], text: str) -> Self:
        """Return the ticket with one more remark. This is for work that is on no board."""
        remark = Remark(id=str(len(self.conversation)), by=by, text=text)
        return self.model_copy(update={"conversation": [*self.conversation, remark]})

    @property
    def handovers(self) -> list[str]:
        """The questions and completions on it, from any machine."""
        return [remark.text for remark in self.conversation if remark.by == "agent"]


class Task(PlannedTask):
    id: int


class Plan(StateFile):
    file_name = "plan.json"
    number: int
    input_digest: str
    """Of what people had said when it was made."""
    pending_tasks: list[Task]
    completed_tasks: list[Task]
    approved_commit: str
    """Where the last finished task left the branch. A reviewer sees all that came after it."""
    explanation: str = ""
    """Why the planner added no task, or the developer changed nothing."""
    is_direct: bool = False
    """No planner made it: its one task is all that remained."""
    owes_answer: bool = False
    """A person has written on the ticket, and the developer has yet to respond."""


class Status(StrEnum):
    COMPLETED = "COMPLETED"
    BLOCKER = "BLOCKER"
    ERROR = "ERROR"
    REVIEW_ERROR = "REVIEW_ERROR"


class LogEntry(BaseModel):
    status: Status
    text: str


class CurrentTask(StateFile, Task):
    file_name = "task.json"
    log: list[LogEntry] = []
    commit_message: str | None = None
    """The developer's own, for a hook that refuses ours."""
    subject: str | None = None
    """What the developer gave for the commit, with `body`."""
    body: str = ""
    start: str | None = None
    """The commit at which the developer was last called."""
    replaces: str | None = None
    """The tip of the unapproved try that the developer is repairing."""


class LastTry(StateFile):
    """The newest commits that nobody has approved. The next try takes their place."""

    file_name = "last-try.json"
    task_id: int
    start: str
    tip: str
    subject: str
    body: str


class Report(BaseModel):
    summary: str = ""
    caveats: list[str] = []


class DeveloperReports(StateFile):
    file_name = "developer-reports.json"
    by_step: dict[str, Report] = {}

    @classmethod
    def of(cls, folder: Path) -> Self:
        return cls.load(folder) or cls()

    @classmethod
    def add(
        cls, folder: Path, step: str, *, summary: str = "", caveats: list[str] | None = None
    ) -> None:
        """Record what the developer says of a step. What it leaves out stands as said before."""
        reports = cls.of(folder)
        report = reports.by_step.setdefault(step, Report())
        report.summary = summary or report.summary
        report.caveats = report.caveats if caveats is None else caveats
        reports.save(folder)

    @property
    def summaries(self) -> list[str]:
        return [report.summary for report in self.by_step.values() if report.summary]

    def caveats(self, step: str | None = None) -> list[str]:
        """Return the caveats on one step, or on all."""
        reports = (report for name, report in self.by_step.items() if step in (None, name))
        return list(dict.fromkeys(caveat for report in reports for caveat in report.caveats))


class Findings(StateFile):
    """The rest of each result that held a question, until its role has given a whole one."""

    file_name = "findings.json"
    by_role: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, folder: Path) -> dict[str, dict[str, Any]]:
        return found.by_role if (found := cls.load(folder)) else {}

    @classmethod
    def keep(cls, folder: Path, role: str, fields: dict[str, Any]) -> None:
        known = cls.of(folder)
        cls(by_role=known | {role: known.get(role, {}) | fields}).save(folder)

    @classmethod
    def drop(cls, folder: Path, role: str) -> None:
        known = cls.of(folder)
        if known.pop(role, None) is not None:
            cls(by_role=known).save(folder)


class Notes(StateFile):
    file_name = "troubleshoot.json"
    notes: list[str]

    @classmethod
    def add(cls, folder: Path, notes: Sequence[str]) -> None:
        known = cls.load(folder) or cls(notes=[])
        if new := [note for note in dict.fromkeys(notes) if note not in known.notes]:
            cls(notes=[*known.notes, *new]).save(folder)


class Action(StrEnum):
    REPLAN = "replan"
    DEVELOP_TASK = "develop_task"
    REVIEW_TASK = "review_task"
    VALIDATE_PLAN = "validate_plan"
    DONE = "done"


class LastAction(StateFile):
    file_name = "action.json"
    action: Action


class ReviewFeedback(StateFile):
    file_name = "pr-review-feedback.json"
    items: list[Feedback]


class AcceptedFeedback(ReviewFeedback):
    file_name = "pr-review-feedback-accepted.json"
    replies: dict[str, ThreadReply] = {}
    """By item, as the developer or the judge wrote them. They are posted after the push."""

    @classmethod
    def keep_replies(
        cls, folder: Path, replies: Sequence[ThreadReply], *, with_earlier: bool = False
    ) -> None:
        if accepted := cls.load(folder):
            earlier = accepted.replies if with_earlier else {}
            accepted.replies = earlier | {reply.id: reply for reply in replies}
            accepted.save(folder)


class ValidatorFeedback(StateFile):
    file_name = "validator-review-feedback.json"
    plan_number: int
    problems: list[str]


def bulleted(tasks: Sequence[Task]) -> str:
    return "\n".join(f"- {one_line(task.title)}" for task in tasks)


def prepare(folder: Path) -> None:
    """Leave only plain files. Clawban writes here with no sandbox, so it must follow no link."""
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.is_symlink() or not path.is_file():
            path.unlink()
    write_atomically(folder / ".gitignore", b"*\n")


@contextmanager
def preserved(folder: Path) -> Iterator[None]:
    """Undo whatever an agent or a command does to the state, such as ticking off a task."""
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    try:
        yield
    finally:
        prepare(folder)
        for path in set(folder.glob("*.json")) - before.keys():
            path.unlink()
        for path, content in before.items():
            if not path.is_file() or path.read_bytes() != content:
                write_atomically(path, content)
