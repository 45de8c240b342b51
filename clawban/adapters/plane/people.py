"""Who is signed in and who belongs to the project, asked only when it matters."""

import re
from functools import cached_property

from clawban.adapters.plane import api
from clawban.adapters.plane.replies import User, Users
from clawban.adapters.plane.settings import UUID

# The API has no flag for Plane's own accounts, so their addresses tell.
_BOT_EMAIL = re.compile(rf"bot_user_{UUID}@plane\.so")
_INTAKE_EMAIL_END = "-intake@plane.so"


def is_bot(user: User) -> bool:
    return bool(_BOT_EMAIL.fullmatch(user.email or ""))


class People:
    def __init__(self, project_path: str) -> None:
        self._project_path = project_path

    @cached_property
    def viewer(self) -> User:
        return api.viewer()

    @cached_property
    def _members(self) -> dict[str, User]:
        return {user.id: user for user in api.get(Users, f"{self._project_path}members/").root}

    def is_member(self, user_id: str) -> bool:
        # A comment's own `is_member` tells of the caller, not of its author.
        if user_id == self.viewer.id:
            return True
        user = self._members.get(user_id)
        # The intake account is on the member list, but files what anyone sends in.
        return user is not None and not (user.email or "").endswith(_INTAKE_EMAIL_END)

    def is_member_and_no_bot(self, user_id: str) -> bool:
        if user_id == self.viewer.id:
            return True
        return self.is_member(user_id) and not is_bot(self._members[user_id])

    def name_of(self, user_id: str) -> str:
        user = self._members.get(user_id)
        return user.display_name if user else user_id

    def id_of(self, name: str) -> str | None:
        """None unless exactly one member has this display name."""
        ids = [user.id for user in self._members.values() if user.display_name == name]
        return ids[0] if len(ids) == 1 else None

    def forget_members(self) -> None:
        vars(self).pop("_members", None)
