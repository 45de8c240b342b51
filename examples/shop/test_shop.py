import unittest

import shop


class Total(unittest.TestCase):
    def test_adds_the_prices(self):
        assert shop.total([300, 200]) == 500
