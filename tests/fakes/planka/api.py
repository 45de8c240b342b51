"""The endpoints of Planka that Clawban calls."""

import re
from datetime import UTC, datetime

from tests.fakes.planka.world import RefusalError, require, require_position

ROUTES = []
ENDLESS = ("archive", "trash")
SMALLEST_GAP = 0.125
LABEL_COLORS = ("berry-red", "lagoon-blue")
"""Planka has more, which nothing here uses."""


def route(method, path):
    def register(endpoint):
        ROUTES.append((method, re.compile(path.replace("*", "([^/]+)")), endpoint))
        return endpoint

    return register


class Api:
    """One request by one user."""

    def __init__(self, fake, token):
        self.fake, self.world, self.token = fake, fake.world, token

    @property
    def me(self):
        if self.token not in self.fake.tokens:
            raise RefusalError(401, "Access token is missing, invalid or expired")
        return self.fake.tokens[self.token]

    def reach(self, table, id_, *, edit=False):
        """What one may not see does not exist."""
        me, row = self.me, self.world.get(table, id_)
        seats = self.world.where("seat", boardId=row.get("boardId", id_), userId=me["id"])
        if not seats and (edit or me["role"] != "admin"):
            raise RefusalError(404, f"{table.title()} not found")
        if edit and seats[0]["role"] != "editor":
            raise RefusalError(403, "Not enough rights")
        return row

    def users(self, ids):
        rows = self.world.among("user", "id", ids)
        return [{key: row[key] for key in ("id", "name", "username", "role")} for row in rows]

    def parts(self, cards, more_users=()):
        ids = {card["id"] for card in cards}
        task_lists = self.world.among("taskList", "cardId", ids)
        return {
            "users": self.users({*more_users, *(card["creatorUserId"] for card in cards)}),
            "cardMemberships": self.world.among("cardMembership", "cardId", ids),
            "cardLabels": self.world.among("cardLabel", "cardId", ids),
            "attachments": self.world.among("attachment", "cardId", ids),
            "customFields": self.world.among("field", "ownerId", ids),
            "customFieldValues": self.world.among("fieldValue", "cardId", ids),
            "taskLists": task_lists,
            "tasks": self.world.among("task", "taskListId", {row["id"] for row in task_lists}),
        }

    def page(self, table, card_id, query):
        rows = self.world.where(table, cardId=self.reach("card", card_id)["id"])
        older = [row for row in rows if int(row["id"]) < int(query.get("beforeId", 2**63))]
        items = older[::-1][: self.fake.page_size]
        return {"items": items, "included": {"users": self.users({x["userId"] for x in items})}}

    def log(self, card, type_, **data):
        self.world.add("action", cardId=card["id"], userId=self.me["id"], type=type_, data=data)

    def place(self, card, target, position):
        if target["type"] in ENDLESS:
            position = None
        elif position is None:
            raise RefusalError(422, "Position must be present")
        else:
            require_position(position)
        card.update(listId=target["id"], position=position, boardId=target["boardId"])
        if position is not None:
            self._make_room(card)
        # The archive and the trash leave a card, and the tasks that link it, as they were.
        if target["type"] not in ENDLESS:
            card["isClosed"] = target["type"] == "closed"
            for task in self.world.where("task", linkedCardId=card.get("id", "")):
                task["isCompleted"] = card["isClosed"]

    def _make_room(self, card):
        """It goes after its equals, and cards that come too close are pushed down."""
        others = [x for x in self.world.where("card", listId=card["listId"]) if x is not card]
        previous = 0
        for each in sorted([*others, card], key=lambda x: x["position"]):
            if each["position"] < previous + SMALLEST_GAP:
                each["position"] = previous + 16384
            previous = each["position"]


def summary(card_list):
    return {key: card_list[key] for key in ("id", "type", "name")}


def require_title(name):
    require(0 < len(name) <= 1024, 'Invalid "name"')


def stored_time(text):
    try:
        moment = datetime.fromisoformat(text).astimezone(UTC)
    except ValueError:
        require(False, 'Invalid "dueDate"')
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@route("GET", "bootstrap")
def bootstrap(api):
    return {"item": {"version": api.fake.version}}


@route("GET", "boards/*")
def show_board(api, id_):
    board = api.reach("board", id_)
    lists, seats = api.world.where("list", boardId=id_), api.world.where("seat", boardId=id_)
    cards = api.world.among("card", "listId", {x["id"] for x in lists if x["type"] not in ENDLESS})
    included = api.parts(cards, {seat["userId"] for seat in seats})
    included["customFields"] += api.world.where("field", ownerId=id_)
    included |= {"lists": lists[::-1], "cards": cards[::-1], "boardMemberships": seats}
    return {"item": board, "included": included | {"labels": api.world.where("label", boardId=id_)}}


@route("GET", "projects/*")
def show_project(api, id_):
    fields = api.world.where("field", ownerId=id_)
    return {"item": api.world.get("project", id_), "included": {"customFields": fields}}


@route("GET", "cards/*")
def show_card(api, id_):
    card = api.reach("card", id_)
    return {"item": card, "included": api.parts([card])}


@route("GET", "lists/*/cards")
def list_cards(api, id_, search="", **filters):
    require(filters.keys() <= {"labelIds"}, "Unknown parameter")
    cards = api.world.where("card", listId=api.reach("list", id_)["id"])
    if filters:
        labelled = api.world.among("cardLabel", "labelId", filters["labelIds"].split(","))
        cards = [card for card in cards if card["id"] in {row["cardId"] for row in labelled}]
    found = [card for card in cards if search in f"{card['name']} {card['description']}"]
    found = sorted(found, key=lambda card: card["listChangedAt"])[::-1][: api.fake.page_size]
    return {"items": found, "included": api.parts(found)}


@route("GET", "cards/*/comments")
def list_comments(api, id_, **query):
    return api.page("comment", id_, query)


@route("GET", "cards/*/actions")
def list_actions(api, id_, **query):
    return api.page("action", id_, query)


@route("POST", "cards/*/comments")
def create_comment(api, id_, text):
    require(text, 'Invalid "text"')
    card = api.reach("card", id_, edit=True)
    card.update(commentsTotal=card["commentsTotal"] + 1, updatedAt=api.world.now())
    for member in api.world.where("cardMembership", cardId=id_):
        if member["userId"] != api.me["id"]:
            note = {"userId": member["userId"], "type": "commentCard", "data": {"text": text}}
            api.world.add("notification", **note)
    return {"item": api.world.add("comment", cardId=id_, userId=api.me["id"], text=text)}


@route("DELETE", "comments/*")
def delete_comment(api, id_):
    comment = api.world.get("comment", id_)
    card = api.reach("card", comment["cardId"], edit=True)
    if comment["userId"] != api.me["id"]:
        raise RefusalError(403, "Not enough rights")
    card.update(commentsTotal=card["commentsTotal"] - 1, updatedAt=api.world.now())
    return {"item": api.world.remove("comment", id_)}


@route("POST", "lists/*/cards")
def create_card(api, id_, type, name, position=None, description=None):
    require_title(name)
    require(type in ("project", "story") and description != "", 'Invalid "type" or "description"')
    target = api.reach("list", id_, edit=True)
    fields = {"type": type, "name": name, "description": description, "dueDate": None}
    fields |= {"isClosed": False, "prevListId": None}
    api.place(fields, target, position)
    fields |= {"creatorUserId": api.me["id"], "listChangedAt": api.world.now()}
    card = api.world.add("card", commentsTotal=0, **fields)
    api.log(card, "createCard", list=summary(target))
    return {"item": card}


@route("PATCH", "cards/*")
def update_card(api, id_, position=None, **values):
    known = {"boardId", "listId", "name", "description", "dueDate", "isDueCompleted", "stopwatch"}
    require(values.keys() <= known, "Unknown parameter")
    require(values.get("description") != "", 'Invalid "description"')
    if values.get("dueDate") is not None:
        values["dueDate"] = stored_time(values["dueDate"])
    card = api.reach("card", id_, edit=True)
    require_title(values.get("name", card["name"]))
    source = api.world.get("list", card["listId"])
    target = api.reach("list", values.get("listId", source["id"]))
    if target["boardId"] != values.get("boardId", card["boardId"]):
        raise RefusalError(404, "List not found")
    if target is not source or position is not None:
        api.place(card, target, position)
    card.update(values, updatedAt=api.world.now())
    if target is not source:
        card.update(listChangedAt=api.world.now(), prevListId=None)
        if target["boardId"] == source["boardId"]:
            if target["type"] in ENDLESS and source["type"] != "trash":
                card["prevListId"] = source["id"]
            api.log(card, "moveCard", fromList=summary(source), toList=summary(target))
    return {"item": card}


@route("DELETE", "cards/*")
def delete_card(api, id_):
    api.reach("card", id_, edit=True)
    for task in api.world.where("task", linkedCardId=id_):
        task["linkedCardId"] = None
    return {"item": api.world.remove("card", id_)}


@route("POST", "cards/*/card-memberships")
def assign(api, id_, **member):
    card = api.reach("card", id_, edit=True)
    if api.world.where("cardMembership", cardId=id_, userId=member["userId"]):
        raise RefusalError(409, "User already card member")
    api.log(card, "addMemberToCard", user={"id": member["userId"]})
    return {"item": api.world.add("cardMembership", cardId=id_, **member)}


@route("POST", "boards/*/labels")
def create_label(api, id_, position, color, name=None):
    require_position(position)
    require(color in LABEL_COLORS and name != "", 'Invalid "color" or "name"')
    api.reach("board", id_, edit=True)
    return {"item": api.world.add("label", boardId=id_, position=position, name=name, color=color)}


@route("POST", "cards/*/card-labels")
def put_label_on(api, id_, **label):
    card = api.reach("card", id_, edit=True)
    if api.world.get("label", label["labelId"])["boardId"] != card["boardId"]:
        raise RefusalError(404, "Label not found")
    if api.world.where("cardLabel", cardId=id_, **label):
        raise RefusalError(409, "Label already in card")
    return {"item": api.world.add("cardLabel", cardId=id_, **label)}


@route("DELETE", "cards/*/card-labels/labelId:*")
def take_label_off(api, id_, label_id):
    api.reach("card", id_, edit=True)
    if not (found := api.world.where("cardLabel", cardId=id_, labelId=label_id)):
        raise RefusalError(404, "Label not in card")
    return {"item": api.world.remove("cardLabel", found[0]["id"])}
