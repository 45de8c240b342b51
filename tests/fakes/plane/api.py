"""The fake's REST API, with the real one's quirks: ignored filters, dropped keys, odd statuses."""

import json
import re
from datetime import date, timedelta, timezone

from tests.fakes.plane.world import MEMBER, SLUG, where

PROFILE_ZONE = timezone(timedelta(hours=1))
_INVERSES = {
    "blocked_by": "blocking",
    "duplicate": "duplicate",
    "relates_to": "relates_to",
    "start_before": "start_after",
    "finish_before": "finish_after",
}
"""Only the kinds on the left are stored."""
RELATIONS = (
    *("blocking", "blocked_by", "duplicate", "relates_to"),
    *("start_after", "start_before", "finish_after", "finish_before"),
)
_PAIR = ("external_source", "external_id")
_ITEM_KEYS = (
    *("name", "description_html", "state", "assignees", "parent"),
    *("priority", "start_date", "target_date", "archived_at", *_PAIR),
)
_DENIED = 403, {"detail": "You do not have permission to perform this action."}
_MISSING = 404, {"error": "The requested resource does not exist."}
_NO_ROUTE = 404, {"error": "Page not found."}
_BROKEN = 500, {"error": "Something went wrong please try again later"}

_PROJECT = r"projects/([0-9a-f-]{36})/"
_ITEM = rf"{_PROJECT}work-items/([0-9a-f-]{{36}})/"
_ROUTES = {
    "projects": "projects/",
    "project": _PROJECT,
    "archive": f"{_PROJECT}archive/",
    "states": f"{_PROJECT}states/",
    "members": f"{_PROJECT}members/",
    "items": f"{_PROJECT}work-items/",
    "numbered": r"work-items/([^/]+)-([^/]+)/",
    "item": _ITEM,
    **{part: f"{_ITEM}{part}/" for part in ("comments", "activities", "attachments", "relations")},
}


class RefusalError(Exception):
    """Its arguments are the status and the body of the reply."""


class Api:
    """Answers one request."""

    def __init__(self, world, key, query, body):
        self.world, self.query, self.body = world, query, body
        self.user = world.users.get(key)

    def answer(self, method, path):
        if not path.endswith("/"):  # The redirect turns any request into a GET.
            method, path = "GET", f"{path}/"
        try:
            reply = self._route(method, path)
        except RefusalError as refusal:
            return refusal.args
        text = json.dumps(reply, default=lambda time: time.astimezone(PROFILE_ZONE).isoformat())
        return {"POST": 201, "DELETE": 204}.get(method, 200), json.loads(text)

    def _route(self, method, path):
        if self.user is None:
            raise RefusalError(403, {"detail": "Given API token is not valid"})
        if path == "users/me/":
            return self.user
        if path.endswith("/relations/") and not self.world.has_relations:
            raise RefusalError(*_NO_ROUTE)
        for name, pattern in _ROUTES.items():
            if found := re.fullmatch(f"workspaces/([^/]+)/{pattern}", path):
                slug, *ids = found.groups()
                needed = 1 if method == "GET" or name == "comments" else MEMBER
                if slug != SLUG or (pattern.startswith(_PROJECT) and self._role(ids[0]) < needed):
                    raise RefusalError(*_DENIED)
                return getattr(self, f"{method.lower()}_{name}")(*ids)
        raise RefusalError(*_NO_ROUTE)

    def get_projects(self):
        roles = ((project, self._role(project["id"])) for project in self.world.projects)
        return self._page([project | {"member_role": role or None} for project, role in roles])

    def post_projects(self):
        return self.world.add_project(self.user["id"], self.body["name"], self.body["identifier"])

    def get_project(self, project):
        return _one(self.world.projects, id=project)

    def patch_project(self, project):
        self.get_project(project).update(self.body)
        return self.get_project(project)

    def delete_project(self, project):
        self.world.projects.remove(self.get_project(project))

    def post_archive(self, project):
        self.get_project(project)["archived_at"] = self.world.tick()

    def delete_archive(self, project):
        self.get_project(project)["archived_at"] = None

    def get_states(self, project):
        return self._page(self._shown(self.world.states, project))

    def post_states(self, project):
        return self.world.add_state(project, self.body["name"], self.body["group"])

    def get_members(self, project):
        return [user for user in self.world.users.values() if self._role(project, user["id"])]

    def post_members(self, project):
        self.world.roles[project, self.body["member"]] = self.body["role"]
        return self.body

    def get_items(self, project):
        if pair := _pair(self.query):
            return self._shape(_one(self.world.items, project=project, **pair))
        order = self.query.get("order_by", "-created_at")
        if order.lstrip("-") not in ("created_at", "updated_at", "sort_order"):
            raise RefusalError(*_BROKEN)
        items = self._shown(self.world.items, project, archived_at=None)
        items.sort(key=lambda item: item[order.lstrip("-")], reverse=order.startswith("-"))
        return self._page(items)

    def post_items(self, project):
        fields = self._item_fields(project, _ITEM_KEYS)
        self._refuse_duplicate(self.world.items, project)
        stored = self.world.add_item(project, fields | {"created_by": self.user["id"]})
        return self.world.bump(stored)

    def get_numbered(self, prefix, number):
        projects = where(self.world.projects, identifier=prefix)
        if not projects or not self._role(projects[0]["id"]):
            raise RefusalError(*_DENIED)
        if not number.isdecimal():
            raise RefusalError(*_BROKEN)
        items = self._shown(self.world.items, projects[0]["id"], archived_at=None)
        return self._shape(_one(items, sequence_id=int(number)))

    def get_item(self, project, item):
        return self._shape(_one(self._shown(self.world.items, project), id=item, archived_at=None))

    def patch_item(self, project, item):
        stored = _one(self.world.items, project=project, id=item)
        fields = self._item_fields(project, (*_ITEM_KEYS, "sort_order"))
        self.world.change_item(stored, fields, self.user["id"])
        return self.world.bump(stored)

    def delete_item(self, project, item):
        """Its children and its relations go with it."""
        stored = _one(self.world.items, project=project, id=item)
        self.world.items.remove(stored)
        self.world.deleted_items.append(stored | {"deleted_at": self.world.tick()})
        for pair in [pair for pair in self.world.relations if item in pair]:
            del self.world.relations[pair]
        for child in where(self.world.items, parent=item):
            self.delete_item(child["project"], child["id"])

    def get_comments(self, project, item):
        return self._page(self._shown(self.world.comments, project, issue=item)[::-1])

    def post_comments(self, project, item):
        self._refuse_duplicate(self.world.comments, project)
        stored = _one(self.world.items, project=project, id=item)
        fields = self._known(("comment_html", "access", *_PAIR))
        return self.world.add_comment(stored, self.user["id"], fields)

    def get_activities(self, project, item):
        """Those of a deleted item too, as until the background worker has removed them."""
        step = -1 if self.query.get("order_by") == "-created_at" else 1
        return self._page(self._shown(self.world.activities, project, issue=item)[::step])

    def get_attachments(self, _project, item):
        return self.world.uploads.get(item, [])

    def get_relations(self, _project, item):
        found = {kind: [] for kind in RELATIONS}
        for (source, target), kind in reversed(self.world.relations.items()):
            if item == source:
                found[kind].append(self._related(target))
            if item == target:
                found[_INVERSES[kind]].append(self._related(source))
        return found

    def post_relations(self, project, item):
        """A pair that is related in any way is skipped, and only the reply's rows tell."""
        kind, others = self.body.get("relation_type"), self.body.get("issues")
        if kind not in RELATIONS or not others:
            raise RefusalError(400, {"relation_type": ["Not a valid choice."]})
        if not all(where(self.world.items, id=each) for each in (item, *others)):
            raise RefusalError(400, {"error": "The payload is not valid"})
        stored = next(key for key, inverse in _INVERSES.items() if kind in (key, inverse))
        rows = []
        for other in others:
            pair = (item, other) if kind == stored else (other, item)
            if self.world.relations.setdefault(pair, stored) == stored:
                rows.append({"id": other, "relation_type": stored})
        self.world.bump(_one(self.world.items, project=project, id=item))
        return rows

    def _shown(self, table, project, **wanted):
        """An archived project seems to hold nothing."""
        is_archived = self.get_project(project)["archived_at"]
        return [] if is_archived else where(table, project=project, **wanted)

    def _related(self, item):
        if self.world.has_bare_relations:
            return item
        return {"project_id": _one(self.world.items, id=item)["project"], "issue_id": item}

    def _role(self, project, user=None):
        return self.world.roles.get((project, user or self.user["id"]), 0)

    def _known(self, keys):
        return {key: value for key, value in self.body.items() if key in keys}

    def _item_fields(self, project, keys):
        fields = self._known(keys)
        if len(fields.get("name", "")) > 255:
            raise RefusalError(
                400, {"name": ["Ensure this field has no more than 255 characters."]}
            )
        if fields.get("description_html") == "":
            raise RefusalError(400, {"non_field_errors": ["Invalid HTML passed"]})
        if "state" in fields and not where(self.world.states, id=fields["state"], project=project):
            raise RefusalError(400, {"state": ["Invalid pk - object does not exist."]})
        parent = fields.get("parent")
        if parent and not where(self.world.items, id=parent, project=project):
            raise RefusalError(400, {"non_field_errors": ["Parent is not valid issue_id"]})
        for key in ("start_date", "target_date"):
            try:
                date.fromisoformat(fields.get(key) or "2026-01-01")
            except ValueError:
                raise RefusalError(400, {key: ["Date has wrong format."]}) from None
        if "assignees" in fields:
            users = fields["assignees"]
            fields["assignees"] = [user for user in users if self._role(project, user) >= MEMBER]
        return fields

    def _refuse_duplicate(self, table, project):
        if (pair := _pair(self.body)) and (twins := where(table, project=project, **pair)):
            raise RefusalError(409, {"error": "Same external id and source", "id": twins[0]["id"]})

    def _page(self, rows):
        size = int(self.query.get("per_page", self.world.page_size))
        if size > self.world.page_size:
            raise RefusalError(400, {"detail": "Invalid per_page value."})
        # The offset comes from `per_page`, whatever size the cursor states.
        number = int(self.query.get("cursor", "0:0:0").split(":")[1])
        return {
            "results": [self._shape(row) for row in rows[number * size : (number + 1) * size]],
            "total_count": len(rows),
            "next_cursor": f"{size}:{number + 1}:0",
            "next_page_results": len(rows) > (number + 1) * size,
        }

    def _shape(self, row):
        fields = self.query["fields"].split(",") if "fields" in self.query else row
        expand = self.query.get("expand", "").split(",")
        return {
            key: self._expanded(key, value) if key in expand else value
            for key, value in row.items()
            if key in fields
        }

    def _expanded(self, key, value):
        if isinstance(value, list):
            return [self._expanded(key, each) for each in value]
        if value is None:
            return {}
        match key:
            case "labels":
                return {"name": value}
            case "parent":
                parent = _one(self.world.items, id=value)
                number, project = parent["sequence_id"], parent["project"]
                return {"id": value, "sequence_id": number, "project_id": project}
            case "issue":
                return _one([*self.world.items, *self.world.deleted_items], id=value)
            case "actor" | "assignees":
                return _one(self.world.users.values(), id=value)
        return _one(getattr(self.world, f"{key}s"), id=value)


def _pair(values):
    return {key: values[key] for key in _PAIR} if all(map(values.get, _PAIR)) else None


def _one(table, **wanted):
    if rows := where(table, **wanted):
        return rows[0]
    raise RefusalError(*_MISSING)
