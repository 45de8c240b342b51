"""Checks against Linear's published schema, which CLAWBAN_TEST_LINEAR_SCHEMA names."""

import pytest
from graphql import find_breaking_changes, parse, validate

from clawban.adapters.linear import queries
from tests.fakes.linear.api import FULL_SCHEMA, SMALL_SCHEMA, points, schema

DOCUMENTS = queries.MORE | {
    name: text
    for name, text in vars(queries).items()
    if isinstance(text, str) and text.startswith(("query ", "mutation "))
}
DOCUMENTS |= {
    name: queries.with_standing(text, "project", "an-id")
    for name, text in DOCUMENTS.items()
    if text.startswith("query ")
}
DOCUMENTS["STANDING of a team"] = queries.with_standing(queries.STANDING, "team", "an-id")
SIZES = {
    "SOME_CARDS": queries.CARDS_PER_CALL,
    "THREADS": queries.THREADS_PER_CALL,
    "CHANGE_LOGS": queries.THREADS_PER_CALL,
    "FAMILIES": queries.FAMILIES_PER_CALL,
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_document_is_valid(name):
    assert validate(schema(), parse(DOCUMENTS[name])) == []


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_document_stays_well_under_the_limit_on_complexity(name):
    assert points(parse(DOCUMENTS[name]).definitions[0], {"size": SIZES.get(name)}) < 8000


if FULL_SCHEMA:  # No skip, which would fail CI: there is no package to install it from.

    def test_the_small_schema_is_part_of_the_full_one():
        assert find_breaking_changes(schema(SMALL_SCHEMA), schema()) == []
