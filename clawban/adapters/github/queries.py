"""The GraphQL documents. What people type travels in variables, never in these texts."""

from collections.abc import Collection, Sequence

from clawban.adapters.github.paging import FULL_PAGE, page

POST = "id body viewerDidAuthor authorAssociation author { __typename login }"

_REFERENCE = "id number title closed stateReason repository { id nameWithOwner }"
_EVENTS = """__typename
  ... on LabeledEvent { createdAt label { name } }
  ... on UnlabeledEvent { createdAt label { name } }
  ... on ClosedEvent { createdAt }
  ... on ReopenedEvent { createdAt }"""
_CHOICES = "... on ProjectV2ItemFieldMultiSelectValue { options { name } }"
# One page is enough, because a Project holds at most 50 fields.
_ITEM_VALUES = f"""project {{ resourcePath }}
  fieldValues(first: 100) {{ nodes {{
    ... on ProjectV2ItemFieldValueCommon {{
      field {{ ... on ProjectV2FieldCommon {{ name dataType }} }} }}
    ... on ProjectV2ItemFieldTextValue {{ text }}
    ... on ProjectV2ItemFieldNumberValue {{ number }}
    ... on ProjectV2ItemFieldDateValue {{ date }}
    ... on ProjectV2ItemFieldSingleSelectValue {{ name }}
    ... on ProjectV2ItemFieldIterationValue {{ title }}
    {_CHOICES} }} }}"""

# An issue's lists, by alias: the field, its further arguments, and what to read of each node.
_LISTS = {
    "labels": ("labels", "", "name"),
    "assignees": ("assignees", "", "login"),
    "comments": ("comments", "", f"{POST} createdAt"),
    "events": (
        "timelineItems",
        "itemTypes: [LABELED_EVENT, UNLABELED_EVENT, CLOSED_EVENT, REOPENED_EVENT]",
        _EVENTS,
    ),
    "labelings": (
        "timelineItems",
        "itemTypes: [LABELED_EVENT]",
        "... on LabeledEvent { label { name } actor { __typename login } }",
    ),
    "mentions": (
        "timelineItems",
        "itemTypes: [CROSS_REFERENCED_EVENT]",
        f"... on CrossReferencedEvent {{ source {{ ... on Issue {{ {_REFERENCE} }} }} }}",
    ),
    "subIssues": ("subIssues", "", _REFERENCE),
    "blockedBy": ("blockedBy", "", _REFERENCE),
    "blocking": ("blocking", "", _REFERENCE),
    "relatesTo": ("relatesTo", "", _REFERENCE),
    "projectItems": ("projectItems", "", _ITEM_VALUES),
}
_RELATION_LISTS = ("subIssues", "blockedBy", "blocking", "relatesTo")

FOREIGN_FIELDS = (
    "parent",
    "duplicateOf",
    *_RELATION_LISTS,
    "mentions",
    "content",
    "projectItems",
    "above",
)
"""These can lead into repositories or Projects that the user may not read."""


def _list(alias: str, after: str = "") -> str:
    field, arguments, node = _LISTS[alias]
    return f"{alias}: {page(field, f'{arguments} {after}', node)}"


def _read(name: str, variables: str, fields: str) -> str:
    """Every read also brings what a write needs, so that no write has to ask first."""
    return f"""query {name}($owner: String!, $repo: String!, $backlog: String!, $blocked: String!,
        $in_progress: String!, $in_review: String!, {variables}) {{
      viewer {{ id login }}
      home: {_HOME} {{
        id nameWithOwner viewerPermission
        backlog: label(name: $backlog) {{ id name }}
        blocked: label(name: $blocked) {{ id name }}
        inProgress: label(name: $in_progress) {{ id name }}
        inReview: label(name: $in_review) {{ id name }}
      }}
      {fields}
    }}"""


def _issue(name: str, fields: str) -> str:
    return _read(
        name,
        "$issue_owner: String!, $issue_repo: String!, $number: Int!",
        f"""found: repository(owner: $issue_owner, name: $issue_repo) {{
          issue(number: $number) {{ {fields} }} }}""",
    )


_HOME = "repository(owner: $owner, name: $repo)"
# What a document can do without, by the name of the field, the type or the scope that it takes.
_DISPENSABLE = {
    "parent": f"parent {{ {_REFERENCE} }}",
    "duplicateOf": f"duplicateOf {{ {_REFERENCE} }}",
    **{alias: _list(alias) for alias in _RELATION_LISTS},
    "issueType": "issueType { name }",
    "ProjectV2ItemFieldMultiSelectValue": _CHOICES,
    "read:project": _list("projectItems"),
}


def _if_available(*names: str) -> str:
    return " ".join(_DISPENSABLE[name] for name in names)


# The largest read holds 300 cards of 400 nodes each, and GitHub allows 500,000.
_CARD = f"""{_REFERENCE} {POST} url updatedAt
  milestone {{ title dueOn }} commentCount: comments {{ totalCount }}
  {_list("labels")} {_list("assignees")} {_if_available("parent", "subIssues", "blockedBy")}"""
_THREAD = f"{_CARD} {_list('comments')}"
_TICKET = f"""{_THREAD} {_list("mentions")}
  {_if_available("duplicateOf", "blocking", "relatesTo", "issueType")}"""
_STAGED = """staged: issues(states: OPEN, labels: [$backlog, $blocked, $in_progress, $in_review]) {
  totalCount }"""

_LISTING_VARIABLES = """$states: [IssueState!], $labels: [String!], $filter: IssueFilters,
  $order: IssueOrder!, $after: String"""
_SELECTION = "after: $after, states: $states, labels: $labels, filterBy: $filter, orderBy: $order"
_LISTING = page("issues", _SELECTION, _CARD)
# GitHub charges for a page as if it were full: one point for this, and five for 100 issues.
_SHORT_LISTING = page("issues", _SELECTION, _CARD, FULL_PAGE // 4)
_STARTED = "started: " + page(
    "issues",
    "states: OPEN, labels: [$in_progress], orderBy: {field: CREATED_AT, direction: ASC}",
    _CARD,
)
_QUEUE = f"found: {_HOME} {{ {_LISTING} {_STARTED} }}"

_PROJECT_VARIABLES = "$project_owner: String!, $project_number: Int!, $after_item: String"
_ITEMS = page(
    "items",
    "after: $after_item, orderBy: {field: POSITION, direction: ASC}",
    f"id content {{ ... on Issue {{ {_CARD} }} }}",
)
_PROJECT = f"""owner: repositoryOwner(login: $project_owner) {{ ... on ProjectV2Owner {{
  project: projectV2(number: $project_number) {{ id title {_ITEMS} }} }} }}"""

REPOSITORY = f"""query Repository($owner: String!, $repo: String!) {{
  found: {_HOME} {{ id nameWithOwner }}
}}"""
ACCESS = _read(
    "Access", "", f"found: {_HOME} {{ viewerPermission visibility hasIssuesEnabled isArchived }}"
)
COUNTS = _read(
    "Counts", "", f"found: {_HOME} {{ open: issues(states: OPEN) {{ totalCount }} {_STAGED} }}"
)
CARD = _issue("Card", _CARD)
THREAD = _issue("Thread", _THREAD)
TICKET = _issue("Ticket", _TICKET)
TICKET_IN_PROJECT = _issue("Ticket", f"{_TICKET} {_if_available('read:project')}")
HISTORY = _issue("History", f"{_CARD} {_list('events')}")
ISSUES = _read("Issues", _LISTING_VARIABLES, f"found: {_HOME} {{ {_LISTING} {_STAGED} }}")
POLL = _read("Issues", _LISTING_VARIABLES, f"found: {_HOME} {{ {_SHORT_LISTING} {_STAGED} }}")
QUEUE = _read("Queue", _LISTING_VARIABLES, _QUEUE)
# A token without the project scope voids a whole query, so only these two depend on a Project.
QUEUE_AND_PROJECT = _read(
    "QueueAndProject", f"{_LISTING_VARIABLES}, {_PROJECT_VARIABLES}", f"{_QUEUE} {_PROJECT}"
)
PROJECT = _read("Project", _PROJECT_VARIABLES, _PROJECT)

ADD_COMMENT = """mutation AddComment($id: ID!, $body: String!) {
  addComment(input: {subjectId: $id, body: $body}) { commentEdge { node { id } } }
}"""
DELETE_COMMENT = """mutation DeleteComment($id: ID!) {
  deleteIssueComment(input: {id: $id}) { clientMutationId }
}"""
CREATE = f"""mutation Create($input: CreateIssueInput!) {{
  written: createIssue(input: $input) {{ issue {{ {_CARD} }} }}
}}"""
# GitHub does not say that closing a closed issue changes its reason, so that is reopened first.
CLOSE = f"""mutation Close($id: ID!, $reason: IssueClosedStateReason!, $reopen: Boolean!) {{
  reopenIssue(input: {{issueId: $id}}) @include(if: $reopen) {{ clientMutationId }}
  written: closeIssue(input: {{issueId: $id, stateReason: $reason}}) {{ issue {{ {_CARD} }} }}
}}"""
RENAME = f"""mutation Rename($id: ID!, $title: String!) {{
  written: updateIssue(input: {{id: $id, title: $title}}) {{ issue {{ {_CARD} }} }}
}}"""
SET_BODY = f"""mutation SetBody($id: ID!, $body: String!) {{
  written: updateIssue(input: {{id: $id, body: $body}}) {{ issue {{ {_CARD} }} }}
}}"""
# The steps run in this order, so the issue is never without a stage label.
MOVE = f"""mutation Move($id: ID!, $add: ID!, $remove: [ID!]!, $reopen: Boolean!) {{
  addLabelsToLabelable(input: {{labelableId: $id, labelIds: [$add]}}) {{ clientMutationId }}
  written: removeLabelsFromLabelable(input: {{labelableId: $id, labelIds: $remove}}) {{
    issue: labelable {{ ... on Issue {{ {_CARD} }} }}
  }}
  reopened: reopenIssue(input: {{issueId: $id}}) @include(if: $reopen) {{ issue {{ {_CARD} }} }}
}}"""
ADD_SUB_ISSUE = """mutation AddSubIssue($id: ID!, $other: ID!) {
  addSubIssue(input: {issueId: $other, subIssueId: $id, replaceParent: true}) { clientMutationId }
}"""
REMOVE_SUB_ISSUE = """mutation RemoveSubIssue($id: ID!, $other: ID!) {
  removeSubIssue(input: {issueId: $other, subIssueId: $id}) { clientMutationId }
}"""
ADD_BLOCKER = """mutation AddBlocker($id: ID!, $other: ID!) {
  addBlockedBy(input: {issueId: $id, blockingIssueId: $other}) { clientMutationId }
}"""
REMOVE_BLOCKER = """mutation RemoveBlocker($id: ID!, $other: ID!) {
  removeBlockedBy(input: {issueId: $id, blockingIssueId: $other}) { clientMutationId }
}"""
UNARCHIVE_ITEM = """mutation UnarchiveItem($project: ID!, $item: ID!) {
  unarchiveProjectV2Item(input: {projectId: $project, itemId: $item}) { clientMutationId }
}"""


def without(document: str, lacking: Collection[str]) -> str:
    # Backwards, because a later part can hold an earlier one.
    for name, part in reversed(_DISPENSABLE.items()):
        if name in lacking:
            document = document.replace(part, "")
    return document


def relate_all(kinds: Sequence[str]) -> str:
    """Gives each `$id` its `$other`, as a "parent" or a "blocker"."""
    fields = {
        "parent": """addSubIssue(input: {{
          issueId: $other{0}, subIssueId: $id{0}, replaceParent: true}})""",
        "blocker": "addBlockedBy(input: {{issueId: $id{0}, blockingIssueId: $other{0}}})",
    }
    variables = " ".join(f"$id{n}: ID! $other{n}: ID!" for n in range(len(kinds)))
    steps = " ".join(
        f"n{n}: {fields[kind].format(n)} {{ clientMutationId }}" for n, kind in enumerate(kinds)
    )
    return f"mutation RelateAll({variables}) {{ {steps} }}"


def move_all(count: int) -> str:
    """Does for each of several open issues what `MOVE` does."""
    variables = " ".join(f"$id{n}: ID!" for n in range(count))
    steps = " ".join(
        f"""added{n}: addLabelsToLabelable(input: {{labelableId: $id{n}, labelIds: [$add]}}) {{
          clientMutationId }}
        n{n}: removeLabelsFromLabelable(input: {{labelableId: $id{n}, labelIds: $remove}}) {{
          issue: labelable {{ ...Card }} }}"""
        for n in range(count)
    )
    move = f"mutation MoveAll($add: ID! $remove: [ID!]! {variables}) {{ {steps} }}"
    return f"{move} fragment Card on Issue {{ {_CARD} }}"


def add_items(count: int) -> str:
    """An issue that is in the Project already keeps its item."""
    variables = " ".join(f"$issue{n}: ID!" for n in range(count))
    steps = " ".join(
        f"""n{n}: addProjectV2ItemById(input: {{projectId: $project, contentId: $issue{n}}}) {{
          item {{ id isArchived }} }}"""
        for n in range(count)
    )
    return f"mutation AddItems($project: ID! {variables}) {{ {steps} }}"


def line_up(count: int) -> str:
    """Puts each item behind the one before it. `$item0` stays, and null is the top."""
    variables = " ".join(f"$item{n + 1}: ID!" for n in range(count))
    steps = " ".join(
        f"""n{n}: updateProjectV2ItemPosition(input: {{
          projectId: $project, itemId: $item{n + 1}, afterId: $item{n} }}) {{ clientMutationId }}"""
        for n in range(count)
    )
    return f"mutation LineUp($project: ID! $item0: ID {variables}) {{ {steps} }}"


def cards(wanted: int, page_size: int) -> str:
    """The first page of them. Each names its repository, because a relative can be in another."""
    count = min(wanted, page_size)
    variables = " ".join(f"$o{n}: String! $r{n}: String! $n{n}: Int!" for n in range(count))
    issues = " ".join(
        f"n{n}: repository(owner: $o{n}, name: $r{n}) {{ issue(number: $n{n}) {{ ...Card }} }}"
        for n in range(count)
    )
    return f"{_read('Cards', variables, issues)} fragment Card on Issue {{ {_CARD} }}"


def relatives(count: int, ancestors: int) -> str:
    """The threads of issues in any repository. The first brings so many of its `ancestors`."""
    above = ""
    for _ in range(ancestors):
        above = f"above: parent {{ ...Thread {above} }}"
    variables = " ".join(f"$o{n}: String! $r{n}: String! $n{n}: Int!" for n in range(count))
    issues = " ".join(
        f"""n{n}: repository(owner: $o{n}, name: $r{n}) {{
          issue(number: $n{n}) {{ ...Thread {"" if n else above} }} }}"""
        for n in range(count)
    )
    return f"{_read('Relatives', variables, issues)} fragment Thread on Issue {{ {_THREAD} }}"


def threads(numbers: Sequence[int], page_size: int) -> str:
    return _by_numbers("Threads", _THREAD, numbers, page_size)


def labelings(numbers: Sequence[int], page_size: int) -> str:
    return _by_numbers("Labelings", f"{_CARD} {_list('labelings')}", numbers, page_size)


def _by_numbers(name: str, fields: str, numbers: Sequence[int], page_size: int) -> str:
    """A quarter of a page of them, as each brings a long list."""
    first = enumerate(numbers[: max(1, page_size // 4)])
    issues = " ".join(f"n{n}: issue(number: {number}) {{ ...Fields }}" for n, number in first)
    read = _read(name, "", f"found: {_HOME} {{ {issues} }}")
    return f"{read} fragment Fields on Issue {{ {fields} }}"


def rest_of_list(alias: str) -> str:
    return f"""query RestOfList($id: ID!, $after: String) {{
      found: node(id: $id) {{ ... on Issue {{ {_list(alias, "after: $after")} }} }}
    }}"""
