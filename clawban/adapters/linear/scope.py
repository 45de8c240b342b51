"""Which issues are on the board, and which state stands for which stage in each team."""

from collections.abc import Mapping

from clawban.adapters.linear.cli import Variables
from clawban.adapters.linear.replies import CLOSED_TYPES, Issue
from clawban.adapters.linear.settings import Settings
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Stage

_UNARCHIVED = {"archivedAt": {"null": True}}


class Scope:
    def __init__(self, settings: Settings, stages: Mapping[Stage, str]) -> None:
        self.kind = "project" if settings.project_id else "team"
        self.id = settings.project_id or settings.team_id
        self.filter: Variables = {self.kind: {"id": {"eq": self.id}}}
        self._states = {settings.team_id: stages, **settings.other_teams}
        self.stage_of_state = {
            state: stage for states in self._states.values() for stage, state in states.items()
        }

    def holds(self, issue: Issue) -> bool:
        owner = issue.project if self.kind == "project" else issue.team
        return owner is not None and owner.id == self.id and not issue.trashed

    def state_id(self, team_id: str, stage: Stage) -> str:
        if team_id not in self._states:
            raise ClawbanError(
                Code.INVALID_CONFIG,
                "The issue's team joined the project after setup, so its states are not mapped.",
                "Run `clawban setup --force` with the same options as before.",
            )
        return self._states[team_id][stage]

    def in_stages(self, *stages: Stage) -> Variables:
        ids = [state for state, stage in self.stage_of_state.items() if stage in stages]
        return {**self.filter, **_UNARCHIVED, "state": {"id": {"in": ids}}}

    def open_without_stage(self) -> Variables:
        state = {"id": {"nin": list(self.stage_of_state)}, "type": {"nin": CLOSED_TYPES}}
        return {**self.filter, **_UNARCHIVED, "state": state}
