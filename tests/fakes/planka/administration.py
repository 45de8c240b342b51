"""The endpoints that Clawban never calls itself: signing in, and what the tests arrange."""

from secrets import token_hex

from tests.fakes.planka.api import ENDLESS, route
from tests.fakes.planka.world import RefusalError, require


def grant(api, user):
    api.fake.tokens[token := token_hex(8)] = user
    return {"item": token}


@route("POST", "access-tokens")
def sign_in(api, password, **login):
    require(" " not in login["emailOrUsername"], 'Invalid "emailOrUsername"')
    users = api.world.where("user", email=login["emailOrUsername"], password=password)
    if not users:
        raise RefusalError(401, "Invalid credentials")
    if not users[0].get("acceptedTerms"):
        raise RefusalError(403, "Terms acceptance required", pendingToken=users[0]["id"])
    return grant(api, users[0])


@route("GET", "terms")
def terms(api):
    return {"item": {"signature": "signature"}}


@route("POST", "access-tokens/accept-terms")
def accept_terms(api, signature, **pending):
    user = api.world.get("user", pending["pendingToken"])
    user["acceptedTerms"] = signature
    return grant(api, user)


@route("DELETE", "access-tokens/me")
def sign_out(api):
    api.fake.tokens.pop(api.me and api.token)
    return {"item": api.token}


@route("GET", "users/me")
def whoami(api):
    return {"item": api.users({api.me["id"]})[0], "included": {}}


@route("GET", "notifications")
def list_notifications(api):
    return {"items": api.world.where("notification", userId=api.me["id"])}


@route("POST", "users")
def create_user(api, **user):
    return {"item": api.world.add("user", **user)}


@route("DELETE", "users/*")
def delete_user(api, id_):
    for comment in api.world.where("comment", userId=id_):
        comment["userId"] = None
    for card in api.world.where("card", creatorUserId=id_):
        card["creatorUserId"] = None
    for seat in api.world.where("seat", userId=id_):
        api.world.remove("seat", seat["id"])
    return {"item": api.world.remove("user", id_)}


@route("POST", "projects")
def create_project(api, **project):
    return {"item": api.world.add("project", **project)}


@route("POST", "projects/*/boards")
def create_board(api, id_, **fields):
    board = api.world.add("board", projectId=id_, defaultCardType="project", **fields)
    api.world.add("seat", boardId=board["id"], userId=api.me["id"], role="editor")
    for type_ in ENDLESS:
        api.world.add("list", boardId=board["id"], type=type_, name=None, position=None)
    return {"item": board}


@route("POST", "boards/*/(board-membership|list|label)s")
def add_to_board(api, id_, table, **fields):
    return {"item": api.world.add(table.replace("board-membership", "seat"), boardId=id_, **fields)}


@route("PATCH", "(board-membership|list)s/*")
def update(api, table, id_, **fields):
    row = api.world.get(table.replace("board-membership", "seat"), id_)
    row.update(fields)
    return {"item": row}


@route("DELETE", "(board-membership|board|project)s/*")
def delete(api, table, id_):
    return {"item": api.world.remove(table.replace("board-membership", "seat"), id_)}


@route("DELETE", "cards/*/card-memberships/userId:*")
def unassign(api, id_, user_id):
    [membership] = api.world.where("cardMembership", cardId=id_, userId=user_id)
    return {"item": api.world.remove("cardMembership", membership["id"])}


@route("POST", "cards/*/attachments")
def attach(api, id_, url, **fields):
    return {"item": api.world.add("attachment", cardId=id_, data={"url": url}, **fields)}


@route("POST", "(board|card|project)s/*/(?:base-)?custom-field-groups")
def add_field_group(api, _kind, id_, **fields):
    return {"item": api.world.add("fieldGroup", ownerId=id_, **fields)}


@route("POST", "(?:base-)?custom-field-groups/*/custom-fields")
def add_field(api, id_, **fields):
    owner = api.world.get("fieldGroup", id_)["ownerId"]
    return {"item": api.world.add("field", ownerId=owner, **fields)}


@route("PATCH", "cards/*/custom-field-values/customFieldGroupId:[0-9]+:customFieldId:*")
def fill_field(api, id_, field, content):
    return {"item": api.world.add("fieldValue", cardId=id_, customFieldId=field, content=content)}
