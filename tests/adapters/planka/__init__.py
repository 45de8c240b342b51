"""Tests of the Planka adapter, against a fake unless these variables name a throwaway server.

- `CLAWBAN_TEST_PLANKA_URL`: the server, such as `http://127.0.0.1:1337`.
- `CLAWBAN_TEST_PLANKA_CLI`: the path of `planka-cli`.
- `CLAWBAN_TEST_PLANKA_USERNAME` and `CLAWBAN_TEST_PLANKA_PASSWORD`: the server's admin.

Each test then adds a project and some users, accepts the terms for them, and deletes them again.
The tests of failed calls, rate limits, timeouts, counts, uploads, a sub-path and Planka 1 still use
the fake.

The server of docs/planka.md ran on PostgreSQL 15. The CLI was installed with pip, and given its
login in variables.
"""
