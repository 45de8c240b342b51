"""Every GraphQL document that is sent to Linear.

A query may cost 10,000 points, and a list multiplies all that it holds by its page size, even its
`pageInfo`. A card costs about 60 points and a comment 6, and the sizes here stay under 8,000.
"""

import re

THREADS_PER_CALL = 20
FAMILIES_PER_CALL = 25
CARDS_PER_CALL = 125

FEW_LABELS, FEW_RELATIVES = 10, 4
"""A card's own lists spare the cost of `pageInfo`, so one that is full may have more."""

_REF = "id identifier title archivedAt trashed state { id name type }"
_NODES = {
    "labels": "name",
    "comments": """id body createdAt parentId user { displayName isMe app active }
        botActor { type name } externalUser { name }""",
    "attachments": "title url",
    "children": _REF,
    "relations": f"id type other: relatedIssue {{ {_REF} }}",
    "inverseRelations": f"id type other: issue {{ {_REF} }}",
    "stateHistory": "stateId startedAt",
    "history": "toStateId actor { displayName isMe app active } botActor { type name }",
}


def _page(nodes: str) -> str:
    return f"{{ pageInfo {{ hasNextPage endCursor }} nodes {{ {nodes} }} }}"


def _list(field: str, size: int) -> str:
    return f"{field}(first: {size}) {_page(_NODES[field])}"


def _few(field: str, size: int) -> str:
    return f"{field}(first: {size}) {{ nodes {{ {_NODES[field]} }} }}"


_LAST_COMMENT = "lastComment: comments(first: 1, orderBy: updatedAt) { nodes { updatedAt } }"
_CARD = f"""{_REF} description url updatedAt dueDate
    team {{ id }} project {{ id }} assignee {{ displayName isMe }} {_few("labels", FEW_LABELS)}
    parent {{ {_REF} }} fewChildren: {_few("children", FEW_RELATIVES)}
    fewInverseRelations: {_few("inverseRelations", FEW_RELATIVES)}
    creator {{ displayName isMe app active }} botActor {{ type name }} integrationSourceType
    externalUserCreator {{ name }} asksExternalUserRequester {{ name }} {_LAST_COMMENT}
    inlineComment: comments(first: 1, filter: {{documentContent: {{null: false}}}}) {{
        nodes {{ id }} }}"""
_CARDS = _page(_CARD)
_THREAD = f"{_CARD} {_list('comments', 250)}"
_FAMILY = f"{_CARD} {_list('children', 30)} {_list('inverseRelations', 25)}"
_TICKET = f"""{_THREAD} {_list("children", 50)} {_list("attachments", 50)}
    {_list("relations", 50)} {_list("inverseRelations", 50)}
    priority priorityLabel estimate slaBreachesAt cycle {{ number name }}
    namedProject: project {{ name }} projectMilestone {{ name }} delegate {{ displayName isMe }}"""
_PLACES = _page("id identifier sortOrder")
_TRACE = f"id updatedAt archivedAt {_LAST_COMMENT}"
_TEAM = """id key states(first: 100) { nodes { id name type position } }
    gitAutomationStates(first: 100) {
        nodes { event state { id name type } targetBranch { branchPattern } } }"""

VIEWER = "query Viewer { found: viewer { id } }"
WORKSPACE = "query Workspace { found: organization { urlKey } }"
TEAM = f"query Team($id: String!) {{ found: team(id: $id) {{ {_TEAM} }} }}"
PROJECT = "query Project($id: String!) { found: project(id: $id) { id } }"
PROJECT_TEAMS = f"""query ProjectTeams($id: String!, $after: String) {{
    found: project(id: $id) {{ found: teams(first: 10, after: $after) {_page(_TEAM)} }} }}"""
VIEW = """query View($id: String!) { found: customView(id: $id) {
    id name modelName shared viewPreferencesValues { viewOrdering } } }"""


def _by_id(name: str, fields: str) -> str:
    return f"query {name}($id: String!) {{ found: issue(id: $id) {{ {fields} }} }}"


def _by_filter(name: str, size: int, fields: str) -> str:
    return f"""query {name}($filter: IssueFilter!, $after: String) {{
        found: issues(filter: $filter, first: {size}, after: $after, includeArchived: true)
        {_page(fields)} }}"""


def _batch(name: str, fields: str) -> str:
    """The points are charged by the size that is asked for, however few issues match."""
    return f"""query {name}($filter: IssueFilter!, $size: Int!, $after: String) {{
        found: issues(filter: $filter, first: $size, after: $after, includeArchived: true)
        {_page(fields)} }}"""


TICKET, TICKET_BY_NUMBER = _by_id("Ticket", _TICKET), _by_filter("Ticket", 2, _TICKET)
THREAD, THREAD_BY_NUMBER = _by_id("Thread", _THREAD), _by_filter("Thread", 2, _THREAD)
THREADS = _batch("Threads", f"{_CARD} {_list('comments', 50)}")
HISTORY = _by_id("History", _list("stateHistory", 100))
CHANGE_LOGS = _batch("ChangeLogs", f"id {_list('history', 50)}")
CARDS, SOME_CARDS = _by_filter("Cards", CARDS_PER_CALL, _CARD), _batch("Cards", _CARD)
TRACES = _by_filter("Traces", 250, _TRACE)
FAMILY, FAMILY_BY_NUMBER = _by_id("Family", _FAMILY), _by_filter("Family", 2, _FAMILY)
FAMILIES = _batch("Families", _FAMILY)
IDS = _by_filter("Ids", 250, "id")
CREATED = _by_filter("Created", 1, _CARD)
CREATED_PER_CALL = 50
ALL_CREATED = _by_filter("AllCreated", CREATED_PER_CALL, _CARD)

MORE = {
    field: f"""query More($id: String!, $after: String) {{ found: issue(id: $id) {{
        found: {field}(first: 250, after: $after) {_page(nodes)} }} }}"""
    for field, nodes in _NODES.items()
}
"""The next page of each of an issue's lists."""

_WORKSPACE_NEWS = f"""anywhere: issues(first: 25, orderBy: updatedAt, includeArchived: true) {{
        nodes {{ {_REF} description url updatedAt team {{ id }} project {{ id }} }} }}
    lastRelations: issueRelations(first: 50, orderBy: updatedAt) {{
        nodes {{ type updatedAt relatedIssue {{ id trashed team {{ id }} project {{ id }} }} }} }}
    {_LAST_COMMENT}"""
EVERYTHING = f"""query Everything($filter: IssueFilter!) {{ {_WORKSPACE_NEWS}
    staged: issues(filter: $filter, first: 120, includeArchived: true) {_CARDS} }}"""
CHANGES = f"""query Changes($filter: IssueFilter!, $newest: IssueFilter!) {{ {_WORKSPACE_NEWS}
    touched: issues(filter: $filter, first: 50, includeArchived: true) {_page(_TRACE)}
    newest: issues(filter: $newest, first: 3, includeArchived: true)
        {_page(f"{_CARD} {_list('comments', 20)}")} }}"""
"""It is sent at every poll, so all but the first few changes come as traces, at 5 points each."""

_QUEUE = f"""started: issues(filter: $started, first: 25, includeArchived: true) {_CARDS}
    backlog: issues(filter: $filter, first: 25, orderBy: updatedAt) {_CARDS}"""
QUEUE = f"query Queue($started: IssueFilter!, $filter: IssueFilter!) {{ {_QUEUE} }}"
QUEUE_AND_VIEW = f"""query Queue($started: IssueFilter!, $filter: IssueFilter!, $view: String!) {{
    {_QUEUE}
    view: customView(id: $view) {{
        places: issues(filter: $filter, first: 250) {_PLACES}
        cards: issues(filter: $filter, first: 70) {_CARDS} }} }}"""
PLACES = f"""query Places($filter: IssueFilter!, $view: String!, $after: String) {{
    found: customView(id: $view) {{
        found: issues(filter: $filter, first: 250, after: $after) {_PLACES} }} }}"""
BY_UPDATE = f"""query ByUpdate($filter: IssueFilter!, $after: String) {{
    found: issues(filter: $filter, first: {CARDS_PER_CALL}, after: $after, orderBy: updatedAt,
        includeArchived: true) {_CARDS} }}"""

ADD_COMMENT = """mutation AddComment($input: CommentCreateInput!) {
    found: commentCreate(input: $input) { success } }"""
CREATE = f"""mutation Create($input: IssueCreateInput!) {{
    found: issueCreate(input: $input) {{ success issue {{ {_CARD} }} }} }}"""
UPDATE = f"""mutation Update($id: String!, $input: IssueUpdateInput!, $unarchive: Boolean!) {{
    issueUnarchive(id: $id) @include(if: $unarchive) {{ success }}
    found: issueUpdate(id: $id, input: $input) {{ success issue {{ {_CARD} }} }} }}"""
RELATE = """mutation Relate($input: IssueRelationCreateInput!) {
    found: issueRelationCreate(input: $input) { success } }"""
UNRELATE = """mutation Unrelate($id: String!) {
    found: issueRelationDelete(id: $id) { success } }"""

STANDING = "query Standing { }"
"""For `with_standing`, where nothing else is wanted."""

_SIZE_OF_A_PAGE = re.compile(r"(?<=first: )[0-9]+(?=[^)]*\)\s*\{ pageInfo)")


def relatives(others: int, ancestors: int) -> str:
    """The threads of so many `others`, and of a parent that brings so many of its `ancestors`."""
    fields = thread = f"{_CARD} {_list('comments', 50)}"
    for _ in range(ancestors):
        fields = f"{thread} above: parent {{ {fields} }}"
    return f"""query Relatives($parent: IssueFilter!, $others: IssueFilter!) {{
        parents: issues(filter: $parent, first: 1, includeArchived: true) {{ nodes {{ {fields} }} }}
        others: issues(filter: $others, first: {max(others, 1)}, includeArchived: true) {{
            nodes {{ {thread} }} }} }}"""


def with_standing(document: str, kind: str, id_: str) -> str:
    """Also asks whether the team or project can be seen, and what is left of the rate limits."""
    return f"""{document.removesuffix("}")} organization {{ urlKey }}
    scope: {kind}s(first: 1, filter: {{id: {{eq: "{id_}"}}}}) {{ nodes {{ id }} }}
    rateLimitStatus {{ limits {{ allowedAmount remainingAmount period }} }} }}"""


def halved(document: str) -> str:
    """Only the lists that tell whether there is more: any other would be cut off unnoticed."""
    return _SIZE_OF_A_PAGE.sub(lambda size: str(max(int(size[0]) // 2, 1)), document)
