"""What the fake Plane stores: one workspace, with records in the shape of the API's replies."""

from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import NAMESPACE_URL, uuid5

SLUG = "acme"
GUEST, MEMBER, ADMIN = 5, 15, 20
DEFAULT_STATES = {
    "Backlog": "backlog",
    "Todo": "unstarted",
    "In Progress": "started",
    "Done": "completed",
    "Cancelled": "cancelled",
}


class World:
    def __init__(self):
        self.now = datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.page_size = 1000
        """The default and the largest `per_page`."""
        self.worker_runs = True
        """The background worker logs activities, and bumps `updated_at` after a write."""
        self.has_relations = True
        """False for a server before 1.3.0."""
        self._serial = count()
        self.users = {
            name: {"id": self.new_id(), "display_name": name, "email": f"{name}@example.com"}
            for name in ("me", "colleague", "outsider")
        }
        self.projects, self.states, self.items, self.comments, self.activities = [], [], [], [], []
        self.deleted_items = []
        self.roles = {}
        """By project id and user id."""
        self.uploads = {}
        """By item id."""
        self.relations = {}
        """The one kind that is stored for an item's id and the related item's, oldest first."""
        self.has_bare_relations = False
        """True for server 1.3.0, which does not tell a related item's project."""
        self.estimate_points = []

    def new_id(self):
        return str(uuid5(NAMESPACE_URL, str(next(self._serial))))

    def tick(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def add(self, table, **fields):
        now = self.tick()
        table.append({"id": self.new_id(), "created_at": now, "updated_at": now, **fields})
        return table[-1]

    def add_project(self, owner, name, identifier):
        project = self.add(
            self.projects, name=name, identifier=identifier, is_deployed=False, archived_at=None
        )
        self.roles[project["id"], owner] = ADMIN
        for state, group in DEFAULT_STATES.items():
            self.add_state(project["id"], state, group)
        return project

    def add_state(self, project, name, group):
        sequence = 15000.0 * (len(self.states) + 1)
        return self.add(self.states, project=project, name=name, group=group, sequence=sequence)

    def add_item(self, project, fields):
        state = fields.get("state") or where(self.states, project=project)[0]["id"]
        orders = [item["sort_order"] for item in where(self.items, state=state)]
        numbers = [item["sequence_id"] for item in where(self.items, project=project)]
        blank = dict.fromkeys(
            ("parent", "target_date", "archived_at", "external_source", "external_id")
        )
        blank |= {"priority": "none", "start_date": None, "estimate_point": None}
        defaults = blank | {"description_html": "<p></p>", "assignees": [], "labels": []}
        item = self.add(
            self.items,
            **defaults | fields | {"state": state},
            project=project,
            sequence_id=max(numbers, default=0) + 1,
        )
        item["sort_order"] = max(orders) + 10000 if orders else 65535.0
        self.log(item, None, None, None, item.get("created_by"))
        return item

    def change_item(self, item, fields, actor):
        before = item["state"]
        item.update(fields, updated_at=self.tick())
        if item["state"] != before:
            self.log(item, "state", before, item["state"], actor)

    def add_comment(self, item, actor, fields):
        defaults = {"comment_html": "<p></p>", "access": "INTERNAL", "parent": None}
        defaults |= {"external_source": None, "external_id": None, "is_member": True}
        place = {"project": item["project"], "issue": item["id"], "actor": actor}
        comment = self.add(self.comments, **defaults | fields | place)
        self.bump(item)
        return comment

    def bump(self, item):
        """Gives the item as a write's reply has it, which is before the worker comes to it."""
        written = dict(item)
        if self.worker_runs:
            item["updated_at"] = self.tick()
        return written

    def log(self, item, field, old, new, actor):
        if self.worker_runs:
            change = {"field": field, "old_identifier": old, "new_identifier": new, "actor": actor}
            self.add(self.activities, project=item["project"], issue=item["id"], **change)


def where(table, **wanted):
    return [row for row in table if wanted.items() <= row.items()]
