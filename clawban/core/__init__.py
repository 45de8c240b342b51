"""The workflow rules. They reach a board only through the port in `board`."""
