"""Executes GraphQL on a `World`, with Linear's filters, paging and limit on complexity."""

import math
import os
import re
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from graphql import (
    build_schema,
    execute_sync,
    get_named_type,
    parse,
    validate,
    value_from_ast_untyped,
)

from tests.fakes.linear.world import refusal

SMALL_SCHEMA = Path(__file__).with_name("schema.graphql")
FULL_SCHEMA = os.environ.get("CLAWBAN_TEST_LINEAR_SCHEMA")
DEFAULT_PAGE, LARGEST_PAGE = 50, 250


@cache
def schema(path=FULL_SCHEMA or SMALL_SCHEMA):
    return build_schema(Path(path).read_text(encoding="utf-8"), assume_valid=True)


@cache
def _checked(query):
    document = parse(query)
    return document, validate(schema(), document)


def answer(world, query, variables, page_size=LARGEST_PAGE, *, is_charged=True):
    """The HTTP status and the body."""
    document, errors = _checked(query)
    if is_charged and not errors:
        errors = _charge(world.limits, math.ceil(points(document.definitions[0], variables)))
    if errors:
        return 400, {"errors": [error.formatted for error in errors]}
    resolve = _Resolver(world, page_size)
    result = execute_sync(schema(), document, variable_values=variables, field_resolver=resolve)
    return 200, result.formatted


def _charge(limits, cost):
    if cost > limits.most_points:
        told = f"Complexity: {cost}. Maximum allowed complexity: {limits.most_points}."
        return [
            refusal("Query too complex", userPresentableMessage=f"The query is too complex. {told}")
        ]
    return [] if limits.admit(cost) else [refusal("Rate limit exceeded", "RATELIMITED")]


def points(node, variables):
    """A connection multiplies all that it holds by its page size, even `pageInfo`."""
    if not node.selection_set:
        return 0.1
    fields = node.selection_set.selections
    held = sum(points(field, variables) for field in fields)
    if not any(field.name.value == "nodes" for field in fields):
        return 1 + held
    size = next((each.value for each in node.arguments or () if each.name.value == "first"), None)
    return 1 + held * (value_from_ast_untyped(size, variables) if size else DEFAULT_PAGE)


class _Resolver:
    def __init__(self, world, page_size):
        self._world = world
        self._page_size = page_size

    def __call__(self, source, info, **arguments):
        name = info.field_name
        if info.parent_type.name == "Mutation":
            return {"success": True, "issue": self._mutate(name, **arguments)}
        if name == "rateLimitStatus":
            return self._world.limits.status()
        if source is None and "id" in arguments:
            return self._world.get(name[0].upper() + name[1:], arguments["id"])
        if info.parent_type.name == "CustomView" and name == "issues":
            value = [each for each in self._world.issues if self._fits(each, source["filter"])]
        else:
            value = getattr(self._world, name) if source is None else source.get(name)
        if not get_named_type(info.return_type).name.endswith("Connection"):
            return value
        fields = {field.name.value for field in info.field_nodes[0].selection_set.selections}
        # A test's small pages apply only where the query can tell that there is more.
        return self._page(
            value, arguments, self._page_size if "pageInfo" in fields else LARGEST_PAGE
        )

    def _mutate(self, name, id=None, input=None):
        world = self._world
        match name:
            case "commentCreate":
                return world.add_comment(input, user=world.viewer)
            case "issueCreate":
                return world.add_issue(input)
            case "issueUpdate":
                return world.update_issue(world.get("Issue", id), input, actor=world.viewer)
            case "issueUnarchive":
                return world.update_issue(world.get("Issue", id), {"archivedAt": None})
            case "issueDelete":
                return world.archive(world.get("Issue", id), trashed=True)
            case "issueRelationCreate":
                issue, other = (world.get("Issue", input[k]) for k in ("issueId", "relatedIssueId"))
                return world.relate(issue, input["type"], other)
            case "issueRelationDelete":
                return world.unrelate(world.get("IssueRelation", id))

    def _page(self, nodes, arguments, largest):
        size = arguments.get("first", DEFAULT_PAGE)
        if size > LARGEST_PAGE:
            raise refusal("Argument Validation Error", "INVALID_INPUT")
        nodes = [
            node
            for node in reversed(nodes)
            if (arguments.get("includeArchived") or not node.get("archivedAt"))
            and self._fits(node, arguments.get("filter") or {})
        ]
        if arguments.get("orderBy") == "updatedAt":
            nodes.sort(key=lambda node: node["updatedAt"], reverse=True)
        start = int(arguments.get("after") or 0)
        end = start + min(size, largest)
        info = {"hasNextPage": end < len(nodes), "endCursor": str(end) if nodes else None}
        return {"nodes": nodes[start:end], "pageInfo": info}

    def _fits(self, value, conditions):
        return all(self._meets(value, *condition) for condition in conditions.items())

    def _meets(self, value, key, wanted):
        match key:
            case "or":
                return any(self._fits(value, each) for each in wanted)
            case "some":
                return any(self._fits(each, wanted) for each in value)
            case "null":
                return (value is None) == wanted
            case "eq":
                return value == wanted
            case "in" | "nin":
                return (value in wanted) == (key == "in")
            case "gt":
                return value is not None and datetime.fromisoformat(value) > self._moment(wanted)
        return value is not None and self._fits(value.get(key), wanted)

    def _moment(self, text):
        if ago := re.fullmatch(r"-PT(\d+)M", text):
            return self._world.now - timedelta(minutes=int(ago[1]))
        return datetime.fromisoformat(text)
