"""A stateful fake of Linear's API, and stand-ins for its two CLIs."""
