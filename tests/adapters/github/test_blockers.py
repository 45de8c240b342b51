def test_next_can_pass_over_tickets_with_an_open_blocker(clawban, platform):
    def next_unblocked():
        return clawban.ok("next", "--skip-blocked")

    carts, tax = platform.add_ticket("Carts"), platform.add_ticket("Tax")
    blocker = platform.add_ticket("Webhooks", stage="in-review")
    platform.put_first(carts)
    platform.issue(carts).blocked_by = [platform.issue(blocker)]
    platform.issue(tax).parent = platform.issue(blocker)

    assert clawban.ok("next")["ticket"]["id"] == carts
    assert next_unblocked()["ticket"]["id"] == tax
    platform.close(tax)
    assert next_unblocked()["skipped"] == [carts]
    platform.close(blocker)
    assert next_unblocked()["ticket"]["id"] == carts
