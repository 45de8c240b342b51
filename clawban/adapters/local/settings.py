from pydantic import BaseModel


class Settings(BaseModel, extra="forbid", title="LocalSettings"):
    """The local board needs no settings."""
