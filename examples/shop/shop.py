"""Prices of a small shop, in cents."""


def total(prices):
    return sum(prices)
