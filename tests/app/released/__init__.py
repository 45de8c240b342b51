"""Projects as each release left them, one package for each version."""
