"""`TodoFile` and the `mdbridge` command, with which any bot asks and reads without a board."""
