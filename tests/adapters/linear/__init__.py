"""Tests of the Linear adapter, against a fake unless these variables say otherwise.

- `CLAWBAN_TEST_LINEAR_CLI`: the path of schpet's `linear`, for `-k TestLinearTeam`. It gets an
  empty home and a made-up key, and talks only to the fake. 2.3.0 was built with Deno 2.8.0.
- `CLAWBAN_TEST_LINEAR_SCHEMA`: Linear's schema, for `test_schema.py`. That is the output of
  `linear schema`, or `packages/sdk/src/schema.graphql` in the repository linear/linear.

To run `TestLinearTeam` on a real team, sign the CLI in and set the ids below instead. The team must
be empty, and have the states of docs/linear.md. AFTER EACH TEST, ALL ITS ISSUES ARE DELETED.

- `CLAWBAN_TEST_LINEAR_TEAM`: the team.
- `CLAWBAN_TEST_LINEAR_VIEW`: a view of all its issues.
- `CLAWBAN_TEST_LINEAR_COLLEAGUE`: another member, to assign issues to.
"""
