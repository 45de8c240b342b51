"""Keeps a todo file and a tracker in step. A pass is: read, plan, act, write."""
