"""A board made of one Plane project, reached through `plane request`."""
