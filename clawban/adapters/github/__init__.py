"""GitHub Issues through `gh`: labels are the stages, and a Project gives the order."""
