"""The config's `board` object. Its parts go into API paths, so each has a strict form."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

SLUG = r"[A-Za-z0-9_-]{1,48}"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
WEB_URL = r"https?://[A-Za-z0-9.:\[\]_-]+(?:/[A-Za-z0-9._~-]+)*"
CLOUD_WEB_URL = "https://app.plane.so"
CLOUD_API_URL = "https://api.plane.so"


class Settings(BaseModel):
    """A board made of one project's work items."""

    model_config = ConfigDict(extra="forbid", frozen=True, title="Plane board")

    workspace: str = Field(pattern=f"^{SLUG}$", description="The workspace's slug.")
    project: str = Field(pattern=f"^{UUID}$", description="The project's id.")
    prefix: str = Field(
        min_length=1, description="As in SHOP-12. It only spares a call, and may be out of date."
    )
    web_url: str = Field(
        default=CLOUD_WEB_URL,
        pattern=f"^{WEB_URL}$",
        description="Where people open Plane. It is used for links, and never called.",
    )
    order: Literal["manual", "updated"] = Field(default="manual", description="Of the backlog.")
