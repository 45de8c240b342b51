"""Tests of the Plane adapter, against a fake unless these variables name a real server.

- `CLAWBAN_TEST_PLANE_URL`: the server's origin.
- `CLAWBAN_TEST_PLANE_WORKSPACE`: the slug of a scratch workspace.
- `CLAWBAN_TEST_PLANE_CLI`: the path of `plane`.
- `CLAWBAN_TEST_PLANE_KEY`: the key of a workspace admin.
- `CLAWBAN_TEST_PLANE_COLLEAGUE_KEY`: the key of another member.

Each test then creates a project and deletes it. Raise the server's `API_KEY_RATE_LIMIT`, and run
`test_contract.py`, `test_archives.py`, `test_translation.py` and `TestOnAnyServer` in
`test_plans.py`. At the default limit, run the main loop: `-k "the_loop_with or next_alone_posts"`.

The server of docs/plane.md ran with its worker on PostgreSQL 15, with its tables made from its
models and Redis as its broker. The CLI was built with Debian 12's versions of its libraries.

Only the fake has had estimates, deleted accounts, a server without relations, the counts of calls
and the refusals of `setup`. That Plane's editor keeps the blank lines of a code block was seen
once, with Tiptap 2.26 and tiptap-markdown 0.8.10 in jsdom.
"""
