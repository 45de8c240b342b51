"""A stateful GitHub on a Unix socket, which the real `gh` talks to."""
