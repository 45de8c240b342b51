"""A stateful Planka on loopback, and a stand-in for the sign-in of `planka-cli`."""
