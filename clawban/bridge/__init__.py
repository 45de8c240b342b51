"""Presents a board to mdbridge."""
