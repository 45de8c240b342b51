"""The config's `board` object. It names no host or program, so it cannot redirect `gh`."""

from pydantic import BaseModel, ConfigDict, Field

from clawban.adapters.github.names import LOGIN, REPO


class Project(BaseModel):
    """A GitHub Project, as in `github.com/orgs/OWNER/projects/NUMBER`."""

    model_config = ConfigDict(extra="forbid", frozen=True, title="GitHub Project")

    owner: str = Field(pattern=f"^{LOGIN}$")
    number: int = Field(ge=1, lt=2**31)


class Settings(BaseModel):
    """A board made of one repository's issues."""

    model_config = ConfigDict(extra="forbid", frozen=True, title="GitHub board")

    repo: str = Field(pattern=f"^{REPO}$", description="OWNER/REPO")
    project: Project | None = Field(
        default=None, description="Orders the backlog. Without it, the last update does."
    )
