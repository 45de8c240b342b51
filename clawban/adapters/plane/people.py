"""Who is signed in and who belongs to the project, asked only when it matters."""

from functools import cached_property

from clawban.adapters.plane import api
from clawban.adapters.plane.replies import User, Users


class People:
    def __init__(self, project_path: str) -> None:
        self._project_path = project_path

    @cached_property
    def viewer(self) -> User:
        return api.viewer()

    @cached_property
    def _members(self) -> dict[str, str]:
        users = api.get(Users, f"{self._project_path}members/").root
        return {user.id: user.display_name for user in users}

    def is_member(self, user_id: str) -> bool:
        # A comment's own `is_member` tells of the caller, not of its author.
        return user_id == self.viewer.id or user_id in self._members

    def name_of(self, user_id: str) -> str:
        return self._members.get(user_id, user_id)

    def id_of(self, name: str) -> str | None:
        """None unless exactly one member has this display name."""
        ids = [user_id for user_id, known in self._members.items() if known == name]
        return ids[0] if len(ids) == 1 else None

    def forget_members(self) -> None:
        vars(self).pop("_members", None)
