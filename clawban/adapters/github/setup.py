"""Checks the flags of `clawban setup` against GitHub, without writing to it."""

import re
from collections.abc import Mapping

from clawban.adapters import Site
from clawban.adapters.github import gh, queries, replies
from clawban.adapters.github.order import read_project
from clawban.adapters.github.reader import Reader, id_of_repository
from clawban.adapters.github.settings import LOGIN, NUMBER, REPO, Project, Settings
from clawban.adapters.remote import parse_reply
from clawban.adapters.retry import repeatable
from clawban.adapters.setup_types import SetupRequest, SetupResult
from clawban.core.errors import ClawbanError, Code

_REPO, _NUMBER, _OWNER = "--github-repo", "--github-project-number", "--github-project-owner"
_FORMS = {
    _REPO: (REPO, "OWNER/REPO, such as acme/shop"),
    _NUMBER: (NUMBER, "the number at the end of the Project's URL"),
    _OWNER: (LOGIN, "the login of a user or an organisation"),
}
_BY_UPDATE = "most recently updated first"


def set_up(request: SetupRequest) -> SetupResult:
    _check_flags(request)
    login = parse_reply(replies.Account, repeatable(gh.signed_in_user), "GitHub").login
    reader = Reader(request.flags[_REPO], request.stages)
    access = reader.read(queries.ACCESS, replies.Found[replies.Access], {}).found
    repo = reader.scope.repository.name_with_owner
    _check_access(access, repo, login)
    project, order = None, _BY_UPDATE
    if _NUMBER in request.flags:
        owner = request.flags.get(_OWNER, repo.partition("/")[0])
        project = Project(owner=owner, number=int(request.flags[_NUMBER]))
        title = read_project(reader, project).title
        order = f'in the order of the Project "{title}", then the others, {_BY_UPDATE}'
    settings = Settings(
        repo=repo,
        repo_id=reader.scope.repository.id,
        known_as=_first_name(reader.scope.repository, request.previous),
        project=project,
    )
    return SetupResult(
        settings=settings.model_dump(exclude_none=True),
        stages={stage: label.name for stage, label in reader.scope.labels.items()},
        order=order,
        public=access.visibility == "PUBLIC",
    )


def recheck(site: Site) -> SetupResult:
    """Repeat the checks of `set_up` on a board that is configured."""
    gh.check_version()
    settings = Settings.model_validate(site.settings)
    flags = {_REPO: settings.repo}
    if project := settings.project:
        flags |= {_NUMBER: str(project.number), _OWNER: project.owner}
    return set_up(SetupRequest(flags, site.stages, order_by_update=project is None))


def _first_name(repository: replies.Repository, previous: Mapping[str, object]) -> str | None:
    """What the previous config first called this very repository, if not what it is called now."""
    last = _repo_name(previous.get("repo"))
    first = _repo_name(previous.get("known_as")) or last
    if last is None or first == repository.name_with_owner:
        return None
    previous_id = previous.get("repo_id") or id_of_repository(last)
    return first if previous_id == repository.id else None


def _repo_name(value: object) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(REPO, value) else None


def _check_flags(request: SetupRequest) -> None:
    flags = request.flags
    if _REPO not in flags:
        raise ClawbanError(Code.USAGE, "The repository is missing.", f"Add {_REPO} OWNER/REPO.")
    for flag, (pattern, form) in _FORMS.items():
        if flag in flags and not re.fullmatch(pattern, flags[flag]):
            raise ClawbanError(Code.USAGE, f"{flag} cannot be {flags[flag]!r}.", f"Give {form}.")
    if (_NUMBER in flags) == request.order_by_update:
        raise ClawbanError(
            Code.USAGE,
            "The backlog needs exactly one order.",
            f"Give either {_NUMBER} N or --order updated.",
        )
    if _OWNER in flags and _NUMBER not in flags:
        raise ClawbanError(
            Code.USAGE, f"{_OWNER} has no use without {_NUMBER}.", f"Leave out {_OWNER}."
        )


def _check_access(access: replies.Access, repo: str, login: str) -> None:
    if access.is_archived:
        raise ClawbanError(
            Code.FORBIDDEN, f"{repo} is archived.", "Unarchive it in its settings on GitHub."
        )
    if not access.has_issues_enabled:
        raise ClawbanError(
            Code.FORBIDDEN,
            f"{repo} has issues turned off.",
            f"Run `gh repo edit {repo} --enable-issues`.",
        )
    if access.viewer_permission not in ("WRITE", "MAINTAIN", "ADMIN"):
        raise ClawbanError(
            Code.FORBIDDEN,
            f"{login} has no write access to {repo}, which labelling new issues takes.",
            f"Ask an admin of {repo} for the Write role, or sign in to `gh` as someone who has it.",
        )
