"""Reads and upgrades tickets in format 1, which release 0.1.0 wrote into the todo file."""
