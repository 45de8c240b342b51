"""What each role has to return. Any role may return a question for a person instead."""

from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field, model_validator

MOST_TASKS = 20


class NoteChange(BaseModel, use_attribute_docstrings=True):
    note: str
    """One short sentence. Empty if it only removes the note that it replaces."""
    replaces: str | None = None
    """The whole text of a note that has proved wrong; otherwise null."""


class Result(BaseModel, use_attribute_docstrings=True):
    stops_at_question: ClassVar[bool] = True
    question: str | None = None
    """Only if a person must decide something before you can go on; otherwise null."""
    repository_notes: list[NoteChange] = []
    """What you had to find out that holds for other tickets too, such as how to run the tests.
    Usually empty. Nothing that the notes already say, nothing about this ticket, and no secret."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        """Take a null for a field that was left out, as models give one for an empty list."""
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given

    def account(self) -> str:
        """What a person would want to read of it."""
        return ""


class Sketch(Result):
    summary: str = Field(min_length=1)
    """One line that names what should be built."""
    description: str = Field(min_length=1)

    def account(self) -> str:
        return f"{self.summary}\n\n{self.description}"


class PlannedTask(BaseModel):
    title: str = Field(min_length=1)
    description: str


class Planning(Result):
    tasks: list[PlannedTask] = Field(max_length=MOST_TASKS)
    """All that remains to be done, in order."""
    notes: list[str] = []
    """What the later roles should know of this codebase."""
    explanation: str | None = None
    """If there is no task, why not; otherwise null."""

    def account(self) -> str:
        titles = "\n".join(f"- {task.title}" for task in self.tasks)
        return titles or f"No task. {self.explanation or ''}".strip()


class GoalTask(PlannedTask, use_attribute_docstrings=True):
    checklist: list[str] = []
    """How to tell that it is done, one line each."""
    independent: bool = False
    """True only if it needs no other task, and no other needs it."""


class GoalPlanning(Result):
    stops_at_question = False
    title: str | None = None
    """The goal, in a few words."""
    description: str | None = None
    """What the developers of all tasks must know of the goal."""
    tasks: list[GoalTask] = Field(default=[], max_length=MOST_TASKS)
    questions: list[str] = []
    """Each in one line, with the options and the one that you recommend."""
    explanation: str | None = None
    """If there is no task, why not; otherwise null."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not ("tasks" in self.model_fields_set or self.question or self.questions):
            raise ValueError("it has no `tasks`")
        return self


class ThreadReply(BaseModel):
    id: str
    addressed: bool
    reply: str


class Development(Result):
    done: bool
    """False if the task cannot be done as planned."""
    summary: str
    needs_plan: bool = False
    """True only if the ticket is too large to do at once, and should be split into tasks."""
    caveats: list[str] | None = None
    """What you could not run or did not verify. It replaces your earlier caveats on this task."""
    commit_subject: str | None = None
    """One imperative line for the git log, on the whole change."""
    commit_body: str | None = None
    """Why it was made, for the git log."""
    explanation: str | None = None
    """The answer to what a person asked on the ticket, or why no file needs to change."""
    threads: list[ThreadReply] = []
    """Empty, unless you are asked for replies."""
    commit_message: str | None = None
    """Only if a hook has refused a commit message; otherwise null."""

    def account(self) -> str:
        if self.needs_plan:
            return f"Asked for a plan: {self.summary}"
        return self.summary if self.done else f"Gave the task up: {self.summary}"


class Verdict(Result):
    approved: bool
    problems: list[str] = []
    """What must change, each with its place."""

    def account(self) -> str:
        verdict = "Approved." if self.approved else "Rejected."
        return "\n".join([verdict, *(f"- {problem}" for problem in self.problems)])


class Judgement(Verdict):
    summary: str | None = None
    """If you approve: what changed and why, in one to three sentences."""
    caveats: list[str] = []
    """What nobody has verified, besides the developer's own caveats."""
    try_it: str | None = None
    """One command or step that shows the change at work."""
    title: str | None = None
    """The pull request's title."""
    body: str | None = None
    """The pull request's description, in Markdown."""
    threads: list[ThreadReply] = []
    """Empty, unless you are asked for replies."""


class Account(BaseModel):
    """What the agents say of the finished work. All of it is fit to be published."""

    summary: str
    """What changed, and why."""
    caveats: list[str] = []
    """What was not verified, or could not be run."""
    try_it: str = ""


class PullRequestText(Result):
    title: str = Field(min_length=1)
    body: str

    def account(self) -> str:
        return self.title


class ThreadReplies(Result):
    threads: list[ThreadReply]

    def account(self) -> str:
        return "\n".join(f"- {thread.reply}" for thread in self.threads if thread.reply)


def strict_schema(result: type[Result]) -> dict[str, Any]:
    """Models' structured output wants every property required, no others, and no defaults."""
    schema = result.model_json_schema()
    for shape in (schema, *schema.get("$defs", {}).values()):
        shape.update(required=list(shape["properties"]), additionalProperties=False)
        for field in shape["properties"].values():
            for keyword in ("default", "minLength", "maxItems"):
                field.pop(keyword, None)
    return schema
