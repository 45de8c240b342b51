"""The GraphQL documents about pull requests, and the shapes of their replies."""

from datetime import timedelta
from typing import Generic, TypeVar

from pydantic import AliasPath, AwareDatetime, Field

from clawban.adapters.github.paging import page
from clawban.adapters.github.queries import POST
from clawban.adapters.github.replies import Account, Page, Post, Shape
from clawban.forges.port import PullState

T = TypeVar("T")

_PULL = """id number url state headRefName headRefOid baseRefName isCrossRepository title body
  closedAt baseDeletions: timelineItems(last: 1, itemTypes: [BASE_REF_DELETED_EVENT]) {
    nodes { ... on BaseRefDeletedEvent { createdAt } } }"""
_CLOSING_DELAY = timedelta(seconds=10)
"""How soon after the deletion of its base GitHub closes a pull request."""
_REMARK = f"{POST} url"
_CHECK = """
  ... on CheckRun { databaseId name conclusion url title summary text
    checkSuite { workflowRun { event workflow { name } } } }
  ... on StatusContext { name: context state summary: description }"""


def _page(field: str, node: str, arguments: str = "after: $after", name: str = "page") -> str:
    return f"{name}: {page(field, arguments, node)}"


def _of_node(name: str, kind: str, fields: str) -> str:
    return f"""query {name}($id: ID!, $after: String) {{
      found: node(id: $id) {{ ... on {kind} {{ {fields} }} }} }}"""


def _thread(arguments: str) -> str:
    comments = _page("comments", f"{_REMARK} state diffHunk", arguments)
    return (
        f"id isResolved resolvedBy {{ login }} viewerCanResolve path line originalLine {comments}"
    )


_NEWEST_OF_BRANCH = (
    "after: $after, headRefName: $branch, orderBy: {field: CREATED_AT, direction: DESC}"
)
PULLS = f"""query Pulls($owner: String!, $name: String!, $branch: String!, $after: String) {{
  found: repository(owner: $owner, name: $name) {{
    id {_page("pullRequests", _PULL, _NEWEST_OF_BRANCH)} }} }}"""
THREADS = _of_node("Threads", "PullRequest", _page("reviewThreads", _thread("")))
# A pending review shows only to its author.
_PENDING_REVIEW = "pullRequest { reviews(first: 1, states: PENDING) { totalCount } }"
THREAD = _of_node(
    "Thread", "PullRequestReviewThread", f"{_thread('after: $after')} {_PENDING_REVIEW}"
)
REVIEWS = _of_node("Reviews", "PullRequest", _page("reviews", f"{_REMARK} state"))
COMMENTS = _of_node("PullComments", "PullRequest", _page("comments", _REMARK))
CHECKS = _of_node("Checks", "StatusCheckRollup", _page("contexts", _CHECK))
STATUS = f"""query PullStatus($owner: String!, $name: String!, $number: Int!) {{
  found: repository(owner: $owner, name: $name) {{
    workflows: object(expression: "HEAD:.github/workflows") {{ oid }}
    pull: pullRequest(number: $number) {{
      {_PULL} updatedAt mergeable baseRef {{ target {{ oid }} }}
      checks: statusCheckRollup {{ id state {_page("contexts", _CHECK, "")} }}
      {_page("reviewThreads", _thread(""), "", "threads")}
      {_page("reviews", f"{_REMARK} state", "", "reviews")}
      {_page("comments", _REMARK, "", "comments")} }} }} }}"""
PULL = f"""query Pull($owner: String!, $name: String!, $number: Int!) {{
  found: repository(owner: $owner, name: $name) {{
    pull: pullRequest(number: $number) {{ {_PULL} }} }} }}"""
FILES = _of_node("PullFiles", "PullRequest", _page("files", "path"))
WORKFLOWS = """query Workflows($owner: String!, $name: String!, $base: String!, $head: String!) {
  found: repository(owner: $owner, name: $name) {
    base: object(expression: $base) { ...Files } head: object(expression: $head) { ...Files } } }
  fragment Files on Tree { entries { name object { ... on Blob { text } } } }"""
MERGE_RULES = """query MergeRules($id: ID!) { found: node(id: $id) { ... on PullRequest {
  isDraft merged headRefOid state: mergeStateStatus reviewDecision
  isMergeQueueEnabled isInMergeQueue
  repository { mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed viewerDefaultMergeMethod }
  baseRef { target { oid } refUpdateRule { requiresLinearHistory }
    rules(first: 100) { nodes {
      type parameters { ... on PullRequestParameters { allowedMergeMethods } } } } } } } }"""
ACCESS = """query PullAccess($owner: String!, $name: String!) {
  found: repository(owner: $owner, name: $name) {
    isArchived viewerPermission parent { nameWithOwner } } }"""

OPEN_PULL = f"""mutation OpenPull($input: CreatePullRequestInput!) {{
  found: createPullRequest(input: $input) {{ pullRequest {{ {_PULL} }} }} }}"""
DESCRIBE_PULL = """mutation DescribePull($id: ID!, $body: String!) {
  updatePullRequest(input: {pullRequestId: $id, body: $body}) { pullRequest { id } } }"""
RETARGET_PULL = """mutation RetargetPull($id: ID!, $base: String!) {
  updatePullRequest(input: {pullRequestId: $id, baseRefName: $base}) { pullRequest { id } } }"""
MARK_READY = """mutation MarkReady($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { id } } }"""
MERGE_PULL = """mutation MergePull(
  $id: ID!, $head: GitObjectID!, $method: PullRequestMergeMethod!) {
  mergePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head, mergeMethod: $method}) {
    pullRequest { id } } }"""
ENQUEUE_PULL = """mutation EnqueuePull($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }"""
COMMENT = """mutation CommentOnPull($id: ID!, $body: String!) {
  addComment(input: {subjectId: $id, body: $body}) { commentEdge { node { id } } } }"""
REPLY = """mutation ReplyInThread($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) {
    comment { id } } }"""
DELETE_REPLY = """mutation DeleteReply($id: ID!) {
  deletePullRequestReviewComment(input: {id: $id}) { clientMutationId } }"""
RESOLVE = """mutation ResolveThread($id: ID!) {
  resolveReviewThread(input: {threadId: $id}) { thread { id } } }"""


class Listing(Shape, Generic[T]):
    page: Page[T]


class Pull(Shape):
    id: str
    number: int
    url: str
    state: PullState
    head_ref_name: str
    head_ref_oid: str
    base_ref_name: str
    is_cross_repository: bool
    title: str
    body: str
    closed_at: AwareDatetime | None
    base_deleted_at: AwareDatetime | None = Field(
        None, validation_alias=AliasPath("baseDeletions", "nodes", 0, "createdAt")
    )

    @property
    def lost_its_base(self) -> bool:
        closed, deleted = self.closed_at, self.base_deleted_at
        is_with_deletion = closed and deleted and abs(closed - deleted) <= _CLOSING_DELAY
        return self.state == "CLOSED" and bool(is_with_deletion)


class PullsOfBranch(Listing[Pull]):
    id: str


class Opened(Shape):
    pull_request: Pull


class Remark(Post):
    """A review, a comment in a thread, or a plain comment."""

    url: str
    state: str | None = None
    diff_hunk: str | None = None

    @property
    def login(self) -> str:
        return self.author.login if self.author else "ghost"

    @property
    def by_bot(self) -> bool:
        return self.author is not None and self.author.kind == "Bot"


class Thread(Listing[Remark]):
    id: str
    is_resolved: bool
    resolved_by: Account | None
    viewer_can_resolve: bool
    path: str
    line: int | None
    original_line: int | None
    has_pending_review: bool = Field(
        False, validation_alias=AliasPath("pullRequest", "reviews", "totalCount")
    )
    """Whether the signed-in user has one on the pull request. Only `THREAD` tells."""


class Access(Shape):
    is_archived: bool
    viewer_permission: str | None
    """None for an app's token."""
    fork_of: str | None = Field(None, validation_alias=AliasPath("parent", "nameWithOwner"))


class ChangedFile(Shape):
    path: str


class WorkflowFile(Shape):
    name: str
    text: str | None = Field(None, validation_alias=AliasPath("object", "text"))


class WorkflowFiles(Shape):
    base: list[WorkflowFile] = Field([], validation_alias=AliasPath("found", "base", "entries"))
    head: list[WorkflowFile] = Field([], validation_alias=AliasPath("found", "head", "entries"))


class WorkflowState(Shape):
    path: str
    state: str


class WorkflowStates(Shape):
    workflows: list[WorkflowState]


class CheckNode(Shape):
    """A check run, or the status by which CI outside GitHub reports."""

    name: str
    database_id: int | None = None
    conclusion: str | None = None
    state: str | None = None
    url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    workflow: str | None = Field(
        None, validation_alias=AliasPath("checkSuite", "workflowRun", "workflow", "name")
    )
    event: str | None = Field(
        None, validation_alias=AliasPath("checkSuite", "workflowRun", "event")
    )


class Rollup(Listing[CheckNode]):
    id: str
    state: str


class WholePull(Pull):
    updated_at: AwareDatetime
    mergeable: str
    base_commit: str | None = Field(None, validation_alias=AliasPath("baseRef", "target", "oid"))
    checks: Rollup | None
    threads: Page[Thread]
    reviews: Page[Remark]
    comments: Page[Remark]


class StatusReply(Shape):
    served_at: AwareDatetime | None
    pull: WholePull | None = Field(None, validation_alias=AliasPath("found", "pull"))
    workflows: str | None = Field(None, validation_alias=AliasPath("found", "workflows", "oid"))


class MergeSettings(Shape):
    merge_commit_allowed: bool
    squash_merge_allowed: bool
    rebase_merge_allowed: bool
    viewer_default_merge_method: str


class Rule(Shape):
    """One rule of a ruleset."""

    type: str
    methods: list[str] | None = Field(
        None, validation_alias=AliasPath("parameters", "allowedMergeMethods")
    )


class MergeRules(Shape):
    """What decides whether and how a pull request may be merged."""

    is_draft: bool
    merged: bool
    head_ref_oid: str
    state: str
    review_decision: str | None
    is_merge_queue_enabled: bool
    is_in_merge_queue: bool
    repository: MergeSettings
    base_commit: str | None = Field(None, validation_alias=AliasPath("baseRef", "target", "oid"))
    requires_linear_history: bool = Field(
        False, validation_alias=AliasPath("baseRef", "refUpdateRule", "requiresLinearHistory")
    )
    rules: list[Rule | None] = Field([], validation_alias=AliasPath("baseRef", "rules", "nodes"))

    def allowed_methods(self) -> list[str]:
        """Return the merge methods that every rule allows, with the user's usual one first."""
        settings, rules = self.repository, list(filter(None, self.rules))
        is_linear = self.requires_linear_history or any(
            rule.type == "REQUIRED_LINEAR_HISTORY" for rule in rules
        )
        enabled = {
            "MERGE": settings.merge_commit_allowed and not is_linear,
            "SQUASH": settings.squash_merge_allowed,
            "REBASE": settings.rebase_merge_allowed,
        }
        allowed = (
            method
            for method, is_enabled in enabled.items()
            if is_enabled and all(method in rule.methods for rule in rules if rule.methods)
        )
        return sorted(allowed, key=lambda method: method != settings.viewer_default_merge_method)
