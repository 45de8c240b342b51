"""Executes GraphQL against GitHub's published schema, with the rules that it leaves unsaid."""

import re
from collections import Counter
from datetime import datetime
from functools import cache, partial

from graphql import (
    TypeInfo,
    TypeInfoVisitor,
    Visitor,
    build_schema,
    execute_sync,
    get_named_type,
    parse,
    validate,
    visit,
)
from graphql.pyutils import camel_to_snake

from tests.fakes.github.limits import cost_of
from tests.fakes.github.planning import Planning
from tests.fakes.github.pulls import PullRequest
from tests.fakes.github.world import Issue, record, refusal
from tests.support.tools import GITHUB_SCHEMA

MOST_NODES = 500_000


class Root(Planning):
    """The fields of Query and Mutation."""

    def __init__(self, world):
        self.world = world

    def viewer(self, viewer):
        return viewer

    def node(self, viewer, id):
        return self.world.find(id)

    def repository_owner(self, viewer, login):
        return self.world.users.get(login.lower())

    def repository(self, viewer, owner, name, follow_renames):
        found = self.world.repositories.get(f"{owner}/{name}".lower())
        if not found or (found.visibility != "PUBLIC" and viewer not in found.permissions):
            raise refusal("NOT_FOUND", f"Could not resolve to a Repository '{owner}/{name}'.")
        return found

    def add_comment(self, viewer, input):
        subject, body = self.world.find(input["subjectId"]), _fitting(input["body"])
        if isinstance(subject, PullRequest):
            comment = subject.add_comment(body, by=viewer.login)
        else:
            comment = subject.add_comment(viewer, body)
        return record("AddCommentPayload", comment_edge=record("IssueCommentEdge", node=comment))

    def delete_issue_comment(self, viewer, input):
        comment = self.world.find(input["id"])
        if comment.author is not viewer:
            raise refusal("FORBIDDEN", f"{viewer.login} may not delete this comment")
        for issue in comment.repository.all_issues:
            issue.comments = [each for each in issue.comments if each is not comment]
        self.world.nodes[comment.id] = None
        return record("DeleteIssueCommentPayload")

    def create_issue(self, viewer, input):
        repository = self.world.find(input["repositoryId"])
        labels = [self.world.find(label) for label in input["labelIds"]]
        issue = Issue(repository, viewer, _fitting(input["title"], 256), _fitting(input["body"]))
        if repository.may_write(viewer):
            issue.assignees = [self.world.find(user) for user in input["assigneeIds"]]
            for label in labels:
                issue.add_label(label, viewer)
        return record("CreateIssuePayload", issue=issue)

    def add_labels_to_labelable(self, viewer, input):
        return self._relabel(viewer, input, partial(Issue.add_label, actor=viewer))

    def remove_labels_from_labelable(self, viewer, input):
        return self._relabel(viewer, input, Issue.remove_label)

    def reopen_issue(self, viewer, input):
        issue = self._writable(viewer, input["issueId"])
        issue.set_closed(False)
        return record("ReopenIssuePayload", issue=issue, client_mutation_id=None)

    def close_issue(self, viewer, input):
        issue = self._writable(viewer, input["issueId"])
        issue.set_closed(True, input.get("stateReason") or "COMPLETED")
        return record("CloseIssuePayload", issue=issue)

    def update_issue(self, viewer, input):
        issue = self._writable(viewer, input["id"])
        if "title" in input:
            issue.rename(_fitting(input["title"], 256))
        if "body" in input:
            issue.set_body(_fitting(input["body"]))
        return record("UpdateIssuePayload", issue=issue)

    def create_pull_request(self, viewer, input):
        repository = self.world.find(input["repositoryId"])
        head, base = input["headRefName"], input["baseRefName"]
        if not repository.may_write(viewer):
            raise refusal("UNPROCESSABLE", "must be a collaborator")
        if not repository.tip_of(head):
            raise refusal("UNPROCESSABLE", "Head ref must be a branch")
        if not repository.tip_of(base):
            raise refusal("UNPROCESSABLE", "Base ref must be a branch")
        for pull in repository.pulls:
            same = (pull.head_ref_name, pull.base_ref_name) == (head, base)
            if same and pull.state == "OPEN" and not pull.is_cross_repository:
                raise refusal("UNPROCESSABLE", f"A pull request already exists for {head}.")
        title, body = _fitting(input["title"], 256), _fitting(input["body"])
        pull = PullRequest(repository, viewer, title, body, head=head, base=base)
        pull.is_draft = input["draft"]
        return record("CreatePullRequestPayload", pull_request=pull)

    def update_pull_request(self, viewer, input):
        pull = self._writable(viewer, input["pullRequestId"])
        if base := input.get("baseRefName"):
            if pull.state != "OPEN" or not pull.repository.tip_of(base):
                raise refusal("UNPROCESSABLE", f"Cannot change the base branch to '{base}'.")
            pull.retarget(base)
        pull.title = _fitting(input.get("title", pull.title), 256)
        pull.body = _fitting(input.get("body", pull.body))
        return record("UpdatePullRequestPayload", pull_request=pull)

    def mark_pull_request_ready_for_review(self, viewer, input):
        pull = self._writable(viewer, input["pullRequestId"])
        pull.is_draft = False
        return record("MarkPullRequestReadyForReviewPayload", pull_request=pull)

    def merge_pull_request(self, viewer, input):
        pull, method = self._mergeable(viewer, input), input["mergeMethod"]
        repository = pull.repository
        setting = "merge_commit" if method == "MERGE" else f"{method.lower()}_merge"
        if not getattr(repository, f"{setting}_allowed"):
            raise refusal("UNPROCESSABLE", f"{method} merges are not allowed on this repository.")
        if pull.breaks_a_rule(method):
            if repository.permissions[viewer] != "ADMIN":
                raise refusal("UNPROCESSABLE", "Repository rule violations found")
            pull.has_bypassed_rules = True
        pull.merge_method = method
        pull.merge(squash=method != "MERGE")
        return record("MergePullRequestPayload", pull_request=pull)

    def enqueue_pull_request(self, viewer, input):
        pull = self._mergeable(viewer, input)
        if not pull.is_merge_queue_enabled or pull.merge_state_status == "BLOCKED":
            raise refusal("UNPROCESSABLE", "Pull request cannot be added to a merge queue")
        pull.is_in_merge_queue = True
        return record("Payload", client_mutation_id=None)

    def _mergeable(self, viewer, input):
        pull = self._writable(viewer, input["pullRequestId"])
        if pull.is_draft:
            raise refusal("UNPROCESSABLE", "Pull Request is still a draft")
        if input.get("expectedHeadOid", pull.head_ref_oid) != pull.head_ref_oid:
            raise refusal("UNPROCESSABLE", "Head branch was modified. Review and try again.")
        if pull.mergeable != "MERGEABLE":
            raise refusal("UNPROCESSABLE", "Pull Request is not mergeable")
        return pull

    def add_pull_request_review_thread_reply(self, viewer, input):
        thread = self.world.find(input["pullRequestReviewThreadId"])
        comment = thread.add_comment(_fitting(input["body"]), by=viewer.login)
        if thread.pull_request.reviews(viewer, states=["PENDING"]):
            comment.state = "PENDING"
        return record("AddPullRequestReviewThreadReplyPayload", comment=comment)

    def delete_pull_request_review_comment(self, viewer, input):
        comment = self.world.find(input["id"])
        if comment.author is not viewer:
            raise refusal("FORBIDDEN", f"{viewer.login} may not delete this comment")
        comment.thread.comments.remove(comment)
        self.world.nodes[comment.id] = None
        return record("Payload", client_mutation_id=None)

    def resolve_review_thread(self, viewer, input):
        thread = self._writable(viewer, input["threadId"])
        thread.is_resolved, thread.resolved_by = True, viewer
        return record("ResolveReviewThreadPayload", thread=thread)

    def _relabel(self, viewer, input, change):
        issue = self._writable(viewer, input["labelableId"])
        for label in input["labelIds"]:
            change(issue, self.world.find(label))
        return record("Payload", labelable=issue, client_mutation_id=None)

    def _writable(self, viewer, issue_id):
        issue = self.world.find(issue_id)
        if not issue.repository.may_write(viewer):
            raise refusal("FORBIDDEN", f"{viewer.login} does not have the correct permissions.")
        return issue


def cost(request):
    return cost_of(_compile(request["query"])[0])


def answer(world, viewer, request, page_size):
    document, errors = _compile(request["query"])
    if errors:
        return {"errors": [error.formatted for error in errors]}
    refusals = _undefined(request["query"], world.lacking) or _unscoped(request["query"], viewer)
    if refusals:
        return {"errors": refusals}
    served = Counter()
    result = execute_sync(
        _schema(),
        document,
        root_value=Root(world),
        context_value=(viewer, page_size, served),
        variable_values=request["variables"],
        field_resolver=_resolve,
        type_resolver=lambda value, *_: getattr(value, "typename", type(value).__name__),
    )
    if served["posts"] > world.most_posts:
        message = "Resource limits for this query exceeded."
        return {
            "data": dict.fromkeys(result.data),
            "errors": [{"type": "RESOURCE_LIMITS_EXCEEDED", "message": message, "path": ["found"]}],
        }
    problems = {"errors": list(map(_problem, result.errors))} if result.errors else {}
    return {"data": result.data, **problems}


@cache
def _schema():
    source = (GITHUB_SCHEMA.files / "schema.graphql").read_text(encoding="utf-8")
    return build_schema(source, assume_valid=True, no_location=True)


@cache
def _compile(text):
    document = parse(text)
    errors = validate(_schema(), document)
    if not errors and cost_of(document).nodes > MOST_NODES:
        errors.append(refusal("MAX_NODE_LIMIT_EXCEEDED", "This query requests too many nodes."))
    return document, errors


@cache
def _undefined(text, lacking):
    types, errors = TypeInfo(_schema()), []

    class Finder(Visitor):
        def enter_field(self, node, *_):
            owner, field = types.get_parent_type().name, node.name.value
            if f"{owner}.{field}" in lacking:
                details = {"code": "undefinedField", "typeName": owner, "fieldName": field}
                message = f"Field '{field}' doesn't exist on type '{owner}'"
                errors.append({"message": message, "extensions": details})

        def enter_named_type(self, node, *_):
            if (name := node.name.value) in lacking:
                details = {"code": "undefinedType", "typeName": name}
                errors.append({"message": f"No such type {name}", "extensions": details})

    if lacking:
        visit(_compile(text)[0], TypeInfoVisitor(types, Finder()))
    return errors


def _unscoped(text, viewer):
    needed = "project" if text.startswith("mutation") else "read:project"
    if not re.search("[Pp]rojectV2", text) or {needed, "project"} & viewer.scopes:
        return []
    message = (
        f"A field requires one of the following scopes: ['{needed}'], "
        f"but your token has only been granted the: {sorted(viewer.scopes)} scopes."
    )
    return [{"type": "INSUFFICIENT_SCOPES", "message": message}]


def _problem(error):
    kind = error.extensions.get("type", "FAULT_IN_THE_FAKE")
    return {"type": kind, "message": error.message, "path": error.path or []}


def _resolve(source, info, first=None, last=None, after=None, **arguments):
    viewer, page_size, served = info.context
    served["posts"] += info.field_name == "body"
    value = getattr(source, camel_to_snake(info.field_name).replace("v_2", "v2"))
    if callable(value):
        value = value(viewer, **{camel_to_snake(name): arg for name, arg in arguments.items()})
    if get_named_type(info.return_type).name.endswith("Connection"):
        if last is not None:
            value, first = value[-last:], last
        return _connection(value, info, first, int(after or 0), page_size)
    return value.strftime("%Y-%m-%dT%H:%M:%SZ") if isinstance(value, datetime) else value


def _connection(nodes, info, first, start, page_size):
    wanted = {field.name.value for field in info.field_nodes[0].selection_set.selections}
    if first is None and wanted != {"totalCount"}:
        raise refusal("MISSING_PAGINATION_BOUNDARIES", "You must provide `first` or `last`.")
    if first is not None and not 1 <= first <= 100:
        raise refusal("EXCESSIVE_PAGINATION", "`first` must be between 1 and 100.")
    end = start + min(first or 0, page_size)
    page_info = record("PageInfo", has_next_page=end < len(nodes), end_cursor=str(end))
    return record("Connection", nodes=nodes[start:end], page_info=page_info, total_count=len(nodes))


def _fitting(text, limit=65_536):
    if len(text) > limit:
        raise refusal("UNPROCESSABLE", f"Too long (maximum is {limit} characters)")
    return text
