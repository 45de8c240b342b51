"""Planka through the sign-in of `planka-cli`: lists are the stages, and positions the order."""
