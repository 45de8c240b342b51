"""Finds, opens and describes the pull request of a branch."""

from typing import NamedTuple

from clawban.adapters.github import gh
from clawban.adapters.github.replies import Found
from clawban.adapters.remote import parse_reply
from clawban.adapters.retry import repeatable
from clawban.core.errors import ClawbanError, Code
from clawban.forges.github import bodies, queries
from clawban.forges.github.queries import (
    Access,
    Opened,
    Pull,
    PullsOfBranch,
)
from clawban.forges.github.remote import Remote
from clawban.forges.port import PullRequest, PullState


class _Draft(NamedTuple):
    branch: str
    base: str
    title: str
    body: str


def check(remote: Remote) -> Access:
    gh.check_version()
    found = remote.query(queries.ACCESS, owner=remote.owner, name=remote.name)
    if found.get("found") is None:
        raise _unseen(remote)
    access = parse_reply(Access, found["found"], "GitHub")
    if access.is_archived:
        raise ClawbanError(
            Code.FORBIDDEN,
            f"The repository {remote.repo} is archived, so it takes no pull request.",
            "Unarchive it, or pass --no-pr.",
        )
    if access.viewer_permission in ("READ", "TRIAGE"):
        raise ClawbanError(
            Code.FORBIDDEN,
            f"The account of `gh` may not push to {remote.repo}.",
            "See with `gh auth status` who is signed in and give it write access, or pass --no-pr.",
        )
    return access


def find(remote: Remote, branch: str) -> PullRequest | None:
    _, pulls = _of_branch(remote, branch)
    pull = _open_among(pulls) or next(iter(pulls), None)
    return summary(pull) if pull else None


def state_of(remote: Remote, number: int | None) -> PullState | None:
    if number is None:
        return None
    found = remote.query(queries.PULL, owner=remote.owner, name=remote.name, number=number)
    pull = (found.get("found") or {}).get("pull")
    return parse_reply(Pull, pull, "GitHub").state if pull else None


def publish(remote: Remote, branch: str, base: str, title: str, text: str) -> PullRequest:
    def attempt() -> Pull:
        """It reads first, so it sees both a stored write and what a person typed meanwhile."""
        repository_id, pulls = _of_branch(remote, branch)
        if pull := _open_among(pulls):
            if (body := bodies.described(pull.body, text)) != pull.body:
                remote.mutate(queries.DESCRIBE_PULL, id=pull.id, body=body)
            return pull
        draft = _Draft(branch, base, bodies.title(title) or branch, bodies.described("", text))
        return _open(remote, repository_id, draft)

    return summary(repeatable(attempt))


def retarget(remote: Remote, pull: PullRequest, base: str) -> PullRequest:
    repeatable(lambda: remote.mutate(queries.RETARGET_PULL, id=pull.id, base=base))
    return pull._replace(base=base)


def open_again(remote: Remote, branch: str, base: str) -> PullRequest:
    """Open a draft with the texts of the branch's closed pull request, which people may edit."""

    def attempt() -> Pull:
        repository_id, pulls = _of_branch(remote, branch)
        draft = _Draft(branch, base, pulls[0].title, pulls[0].body)
        return _open_among(pulls) or _open(remote, repository_id, draft)

    return summary(repeatable(attempt))


def _open(remote: Remote, repository_id: str, draft: _Draft) -> Pull:
    fields = {
        "repositoryId": repository_id,
        "headRefName": draft.branch,
        "baseRefName": draft.base,
        "title": draft.title,
        "body": draft.body,
        "draft": True,
    }
    reply = remote.mutate(queries.OPEN_PULL, input=fields)
    return parse_reply(Found[Opened], reply, "GitHub").found.pull_request


def summary(pull: Pull) -> PullRequest:
    return PullRequest(
        id=pull.id,
        number=pull.number,
        url=pull.url,
        state=pull.state,
        branch=pull.head_ref_name,
        head_commit=pull.head_ref_oid,
        base=pull.base_ref_name,
        lost_its_base=pull.lost_its_base,
    )


def _unseen(remote: Remote) -> ClawbanError:
    return ClawbanError(
        Code.FORBIDDEN,
        f"The repository {remote.repo} does not exist, or the account of `gh` may not see it.",
        "See with `gh auth status` who is signed in, or pass --no-pr.",
    )


def _of_branch(remote: Remote, branch: str) -> tuple[str, list[Pull]]:
    """The repository's id, and the branch's pull requests from the newest on."""
    variables = {"owner": remote.owner, "name": remote.name, "branch": branch}
    found = list(remote.pages(queries.PULLS, PullsOfBranch, (), **variables))
    if not found:
        raise _unseen(remote)
    pulls = (pull for listing in found for pull in listing.page.items)
    return found[0].id, [pull for pull in pulls if not pull.is_cross_repository]


def _open_among(pulls: list[Pull]) -> Pull | None:
    return next((pull for pull in pulls if pull.state == "OPEN"), None)
