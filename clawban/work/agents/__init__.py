"""Runs one role on a headless coding-agent CLI."""
