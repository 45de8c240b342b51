"""Where finished work goes: the `Forge` port, with GitHub and with plain git."""
