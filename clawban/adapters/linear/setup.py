"""Checks the flags of `clawban setup` against Linear, without writing to it."""

from collections.abc import Mapping, Sequence

from clawban.adapters import Site
from clawban.adapters.linear import queries
from clawban.adapters.linear.client import BoardClient, Client, Shape
from clawban.adapters.linear.replies import Automation, Entity, Page, Team, View, Workspace
from clawban.adapters.linear.settings import Settings
from clawban.adapters.name_lookup import find_stage_ids
from clawban.adapters.setup_types import Caveat, SetupRequest, SetupResult
from clawban.core.errors import ClawbanError, Code, unless_gone
from clawban.core.tickets import Stage

_TEAM, _PROJECT, _VIEW = "--linear-team-id", "--linear-project-id", "--linear-view-id"
_BY_UPDATE = "most recently updated first"
_EVENTS = {
    "draft": "opens as a draft",
    "start": "opens",
    "review": "gets a review or a request for one",
    "mergeable": "is ready to merge",
    "merge": "is merged",
}


def set_up(request: SetupRequest) -> SetupResult:
    _check_flags(request)
    flags = request.flags
    client = Client()
    client.viewer_id()
    project_id = None
    if _TEAM in flags:
        teams = [_look_up(client, queries.TEAM, Team, "team", flags[_TEAM])]
    else:
        project_id = _look_up(client, queries.PROJECT, Entity, "project", flags[_PROJECT]).id
        teams = list(client.listing(queries.PROJECT_TEAMS, Page[Team], {"id": project_id}))
    home, *others = _home_first(teams, request.stages[Stage.BACKLOG])
    stages = _states(home, teams, request.stages)
    view_id, order = None, _BY_UPDATE
    if _VIEW in flags:
        view_id, order = _order(_look_up(client, queries.VIEW, View, "view", flags[_VIEW]))
    settings = Settings(
        team_id=home.id,
        project_id=project_id,
        other_teams={team.id: _states(team, teams, request.stages) for team in others},
        view_id=view_id,
    )
    by_team = {home.id: stages, **settings.other_teams}
    caveats = [each for team in teams if (each := _automation_caveat(team, by_team[team.id]))]
    return SetupResult(settings.model_dump(mode="json"), stages, order, caveats=caveats)


def recheck(site: Site) -> SetupResult:
    """Repeat the checks of `set_up` on a board that is configured."""
    settings = Settings.model_validate(site.settings)
    BoardClient(settings).require_board()
    flags = {_PROJECT: settings.project_id} if settings.project_id else {_TEAM: settings.team_id}
    if settings.view_id:
        flags[_VIEW] = settings.view_id
    result = set_up(SetupRequest(flags, site.stages, order_by_update=not settings.view_id))
    if Settings.model_validate(result.settings).other_teams != settings.other_teams:
        raise ClawbanError(
            Code.INVALID_CONFIG,
            "The project's teams or their states have changed since setup.",
            "Run `clawban setup --force` with the same options as before.",
        )
    return result


def _check_flags(request: SetupRequest) -> None:
    if (_TEAM in request.flags) == (_PROJECT in request.flags):
        raise ClawbanError(
            Code.USAGE,
            "The board needs exactly one scope.",
            f"Give either {_TEAM} ID or {_PROJECT} ID.",
        )
    if (_VIEW in request.flags) == request.order_by_update:
        raise ClawbanError(
            Code.USAGE,
            "The backlog needs exactly one order.",
            f"Give either {_VIEW} ID or --order updated.",
        )


def _look_up(client: Client, document: str, shape: type[Shape], what: str, id_: str) -> Shape:
    with unless_gone():
        return client.find(document, shape, {"id": id_})
    workspace = client.find(queries.WORKSPACE, Workspace, {}).url_key
    raise ClawbanError(
        Code.USAGE,
        f'The signed-in user sees no {what} "{id_}" in the Linear workspace "{workspace}".',
        f'Open the {what} in Linear, and choose "Copy model UUID" in the command menu.',
    )


def _home_first(teams: Sequence[Team], backlog: str) -> list[Team]:
    """New issues go to the team whose backlog state was given by id, or else to the first."""
    if not teams:
        raise ClawbanError(
            Code.FORBIDDEN, "The signed-in user sees no team of the project.", "Join one of them."
        )
    return sorted(teams, key=lambda team: (backlog not in _names(team), team.key))


def _names(team: Team) -> dict[str, str]:
    return {state.id: state.name for state in team.states.nodes if not state.closed}


def _states(team: Team, teams: Sequence[Team], wanted: Mapping[Stage, str]) -> dict[Stage, str]:
    """States belong to one team, so the id of another team's state stands for its name."""
    foreign = {id_: name for t in teams if t is not team for id_, name in _names(t).items()}
    names = {stage: foreign.get(name, name) for stage, name in wanted.items()}
    return find_stage_ids(names, _names(team), f"open {team.key} state")


def _automation_caveat(team: Team, stages: Mapping[Stage, str]) -> Caveat | None:
    in_review = stages[Stage.IN_REVIEW]
    moves = [
        f'to "{rule.state.name}" when its pull request {_occasion(rule)}'
        for rule in team.git_automation_states.nodes
        if rule.state and rule.state.id != in_review
        # After a merge, the ticket is meant to leave the board.
        if rule.event != "merge" or rule.state.id in stages.values()
    ]
    if not moves:
        return None
    return Caveat(
        f"Linear moves an issue of {team.key} {', and '.join(moves)}. That undoes `complete`.",
        "In the team's settings, set these pull request automations to no action or to "
        f'"{_names(team)[in_review]}".',
    )


def _occasion(rule: Automation) -> str:
    event = _EVENTS.get(rule.event, "changes")
    return f"into {rule.target_branch.branch_pattern} {event}" if rule.target_branch else event


def _order(view: View) -> tuple[str | None, str]:
    if view.model_name != "Issue":
        return None, f'{_BY_UPDATE}, because the view "{view.name}" does not list issues'
    order = f'in the manual order of the view "{view.name}"'
    shown_by = view.view_preferences_values and view.view_preferences_values.view_ordering
    if shown_by and shown_by != "manual":
        order += f" (which is now displayed by {shown_by})"
    order += f", then the others, {_BY_UPDATE}"
    if not view.shared:
        order += f". The view is personal, so other logins get all tickets {_BY_UPDATE}"
    return view.id, order
