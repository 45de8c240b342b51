"""Keeps a todo file and a tracker in step, one pass at a time. Start at `run`."""
