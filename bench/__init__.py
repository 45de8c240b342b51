"""Measures Clawban against its speed targets. See docs/performance.md."""
