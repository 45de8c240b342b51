"""Reads the todo file: which tasks stand for tickets, and what the person has typed in them."""
