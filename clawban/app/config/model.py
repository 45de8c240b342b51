"""The format of `config/clawban.json`."""

import json
from functools import cache, reduce
from operator import or_
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    TypeAdapter,
    ValidationError,
    create_model,
    model_validator,
)

from clawban import adapters
from clawban.app.config import LONGEST_SECONDS, VERSION, Mirror, Share
from clawban.app.config.work import WorkSettings
from clawban.core.conversation import ReopenBy
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Pick
from clawban.upgrade.config import chosen_reopen_by

SETTLE_SECONDS = 5


def _inside_project(file: str) -> str:
    path = PureWindowsPath(file)  # It knows both kinds of separator, and drives.
    if path.anchor or ".." in path.parts or path.suffix.lower() != ".md" or not file.isprintable():
        raise ValueError("must be a relative .md path inside the project")
    return file


class Stages(BaseModel, extra="forbid", str_min_length=1):
    """The label, state or list that stands for each stage."""

    backlog: str
    blocked: str
    in_progress: str = Field(alias="in-progress")
    in_review: str = Field(alias="in-review")

    @model_validator(mode="after")
    def _distinct(self) -> "Stages":
        names = [name.casefold() for _, name in self]
        if len(set(names)) < len(names):
            raise ValueError("the four stages must be distinct")
        return self


class Boardless(BaseModel, extra="forbid", use_attribute_docstrings=True, title="BoardlessConfig"):
    schema_url: str | None = Field(None, alias="$schema", exclude=True)
    version: Literal[1, 2]
    """The version of this format."""
    work: WorkSettings = WorkSettings()


class Common(Boardless, title=None):
    adapter: str
    board: Any
    stages: Stages
    file: Annotated[str, AfterValidator(_inside_project)] = "TODO.md"
    """The todo file, relative to the project."""
    pick: Pick = Pick.MINE_OR_UNASSIGNED
    """Which tickets count for `next`."""
    reopen_by: ReopenBy = ReopenBy.MEMBERS
    """Whose comments count as replies, and reopen a ticket. `anyone` needs version 2."""
    share: list[Share] | None = None
    """The kinds of edit in the todo file that reach the board. Without this key, none does."""
    mirror: Mirror = "all"
    """Which tickets are added to the todo file: all, or those that wait for the person."""
    answered: Literal["archive", "clear"] = "archive"
    """Whether an answered question goes to the Bot Log."""
    settle: float = Field(SETTLE_SECONDS, ge=0, le=LONGEST_SECONDS)
    """Seconds for which the file must stay unchanged before it is read."""
    poll: float = Field(30, gt=0, le=LONGEST_SECONDS)
    """Seconds between the watcher's looks at the board."""
    claim_minutes: float = Field(120, gt=0, allow_inf_nan=False)
    """Minutes without a verb after which a claim is stale, and another agent may take over."""

    @model_validator(mode="after")
    def _upgraded(self) -> "Common":
        self.reopen_by = chosen_reopen_by(self.version, self.reopen_by)
        return self


@cache
def _model(adapter: str) -> type[Common]:
    """Return the model of a config for this adapter, with that adapter's `board` settings."""
    fields: dict[str, Any] = {
        "adapter": (Literal[adapter], ...),
        "board": (adapters.load(adapter, "settings").Settings, ...),
    }
    return create_model(f"{adapter.title()}Config", __base__=Common, **fields)


def validate(source: bytes, path: Path) -> dict[str, Any]:
    """Validate a config, and return it with every default filled in, but for those of `work`."""
    try:
        values = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise _invalid(path, f"it is not JSON ({error})") from error
    if not isinstance(values, dict):
        raise _invalid(path, "it must hold a JSON object")
    if isinstance(version := values.get("version"), int) and version > VERSION:
        raise ClawbanError(
            Code.INVALID_CONFIG, f"{path} was written by a newer Clawban.", "Upgrade Clawban."
        )
    is_boardless = "work" in values and "adapter" not in values
    if not is_boardless and values.get("adapter") not in adapters.ADAPTERS:
        raise _invalid(path, f"adapter: must be one of {', '.join(adapters.ADAPTERS)}")
    try:
        config = (Boardless if is_boardless else _model(values["adapter"])).model_validate(values)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, e['loc']))}: {e['msg'].removeprefix('Value error, ')}"
            for e in error.errors()
        )
        raise _invalid(path, "; ".join(problems)) from error
    work = {"work": values["work"]} if "work" in values else {}
    return config.model_dump(mode="json", by_alias=True, exclude={"work"}) | work


def json_schema() -> dict[str, Any]:
    """Return the JSON Schema that admits the config of any adapter."""
    any_config: Any = reduce(or_, [*map(_model, adapters.ADAPTERS), Boardless])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Clawban config",
        **TypeAdapter(any_config).json_schema(),
    }


def _invalid(path: Path, problem: str) -> ClawbanError:
    return ClawbanError(
        Code.INVALID_CONFIG,
        f"{path} is invalid: {problem}.",
        "Correct the file, or write it anew with `clawban setup --force`, which keeps a backup.",
    )
