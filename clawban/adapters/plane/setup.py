"""Checks the flags of `clawban setup` against Plane, without writing to it."""

import os
import re
from urllib.parse import urlsplit

from clawban.adapters import Site
from clawban.adapters.name_lookup import find_id, find_stage_ids
from clawban.adapters.plane.api import ITEM_QUERY, Api, project_path
from clawban.adapters.plane.replies import Item, ListedProject, Page
from clawban.adapters.plane.settings import CLOUD_API_URL, CLOUD_WEB_URL, SLUG, WEB_URL, Settings
from clawban.adapters.setup_types import SetupRequest, SetupResult
from clawban.core.errors import ClawbanError, Code
from clawban.core.tickets import Stage

_SLUG, _PROJECT, _WEB_URL = "--plane-workspace-slug", "--plane-project-id", "--plane-web-url"
_MEMBER_ROLE = 15
_ORDERS = {
    True: "in Plane's manual order, which you see under Display, Order by, Manual",
    False: "most recently updated first",
}


def set_up(request: SetupRequest) -> SetupResult:
    flags = request.flags
    if missing := [flag for flag in (_SLUG, _PROJECT) if flag not in flags]:
        raise ClawbanError(
            Code.USAGE, f"Missing: {', '.join(missing)}.", f"Give {_SLUG} SLUG {_PROJECT} ID."
        )
    workspace = _checked(_SLUG, flags[_SLUG], SLUG, "the first part of the path in Plane's URLs")
    web_url = (flags.get(_WEB_URL) or _likely_web_url()).rstrip("/")
    _checked(_WEB_URL, web_url, WEB_URL, "an address such as https://plane.example.com")

    api = Api()
    viewer = api.viewer()
    project = _find_project(api, workspace, flags[_PROJECT])
    _check_access(project, viewer.display_name)
    path = project_path(workspace, project.id)
    stages = _map_stages(api, request, path)
    manual = not request.order_by_update and _has_manual_order(api, path)
    settings = Settings(
        workspace=workspace,
        project=project.id,
        prefix=project.identifier,
        web_url=web_url,
        order="manual" if manual else "updated",
    )
    return SetupResult(settings.model_dump(), stages, _ORDERS[manual], project.is_deployed)


def recheck(site: Site) -> SetupResult:
    """Repeat the checks of `set_up` on a board that is configured."""
    settings = Settings.model_validate(site.settings)
    flags = {_SLUG: settings.workspace, _PROJECT: settings.project, _WEB_URL: settings.web_url}
    return set_up(SetupRequest(flags, site.stages, order_by_update=settings.order == "updated"))


def _checked(flag: str, value: str, pattern: str, form: str) -> str:
    if not re.fullmatch(pattern, value):
        raise ClawbanError(Code.USAGE, f"{flag} cannot be {value!r}.", f"Give {form}.")
    return value


def _likely_web_url() -> str:
    """A self-hosted Plane serves its pages from where the CLI finds its API."""
    api_url = os.environ.get("PLANE_BASE_URL") or os.environ.get("PLANE_API_URL") or CLOUD_API_URL
    parts = urlsplit(api_url)
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return CLOUD_WEB_URL if origin == CLOUD_API_URL else origin


def _find_project(api: Api, workspace: str, wanted: str) -> ListedProject:
    listed = api.get_all(Page[ListedProject], f"workspaces/{workspace}/projects/", {})
    for project in listed:
        if project.identifier == wanted.upper():
            return project
    chosen = find_id(wanted, {project.id: project.name for project in listed}, "project")
    return next(project for project in listed if project.id == chosen)


def _check_access(project: ListedProject, user: str) -> None:
    if project.archived_at:
        raise ClawbanError(
            Code.FORBIDDEN, f"The project {project.name} is archived.", "Restore it in Plane."
        )
    if (project.member_role or 0) < _MEMBER_ROLE:
        raise ClawbanError(
            Code.FORBIDDEN,
            f"{user} is no Member of the project {project.name}, and cannot move its work items.",
            "Join the project, or ask one of its admins for the role Member.",
        )


def _map_stages(api: Api, request: SetupRequest, path: str) -> dict[Stage, str]:
    states = api.states(path)
    stages = find_stage_ids(request.stages, {state.id: state.name for state in states}, "state")
    for state in states:
        if state.closed and state.id in stages.values():
            raise ClawbanError(
                Code.USAGE,
                f'The state "{state.name}" closes a work item, so it cannot be a stage.',
                "Name a state outside the groups Completed and Cancelled.",
            )
    return stages


def _has_manual_order(api: Api, path: str) -> bool:
    page = api.get(Page[Item], f"{path}work-items/", ITEM_QUERY | {"per_page": "1"})
    return all(item.sort_order is not None for item in page.results)
