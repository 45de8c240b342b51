"""What each role has to return. Any role may return a question for a person instead."""

from typing import Any

from pydantic import BaseModel, Field

MOST_TASKS = 20


class Result(BaseModel, use_attribute_docstrings=True):
    question: str | None = None
    """Only if a person must decide something before you can go on; otherwise null."""


class Sketch(Result):
    summary: str = Field(min_length=1)
    """One line that names what should be built."""
    description: str = Field(min_length=1)


class PlannedTask(BaseModel):
    title: str = Field(min_length=1)
    description: str


class Planning(Result):
    tasks: list[PlannedTask] = Field(max_length=MOST_TASKS)
    """All that remains to be done, in order."""
    notes: list[str] = []
    """What the later roles should know of this codebase."""


class Development(Result):
    done: bool
    """False if the task cannot be done as planned."""
    summary: str


class Verdict(Result):
    approved: bool
    problems: list[str] = []
    """What must change, each with its place."""


class PullRequestText(Result):
    title: str = Field(min_length=1)
    body: str


class ThreadReply(BaseModel):
    id: str
    addressed: bool
    reply: str


class ThreadReplies(Result):
    threads: list[ThreadReply]


def strict_schema(result: type[Result]) -> dict[str, Any]:
    """Models' structured output wants every property required, no others, and no defaults."""
    schema = result.model_json_schema()
    for shape in (schema, *schema.get("$defs", {}).values()):
        shape.update(required=list(shape["properties"]), additionalProperties=False)
        for field in shape["properties"].values():
            for keyword in ("default", "minLength", "maxItems"):
                field.pop(keyword, None)
    return schema
