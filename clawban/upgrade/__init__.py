"""Opens what earlier releases stored, so that the rest of Clawban knows only today's forms.

A database's own migrations stay beside its schema, and `mdbridge` reads the todo file's format 1.
"""
