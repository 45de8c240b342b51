"""What the person's tools add to a ticket's line is theirs, and never reaches the board."""

import pytest

from tests.sync.desk import prepared, two_tickets

desk = prepared(two_tickets)

LINE = "- [ ] T-1 Keep carts #backlog"
ADDITIONS = [
    "⏫ 📅 2027-01-15",
    "✅ 2027-01-02",
    "🔁 every week on Monday 🛫 2020-01-10 ⏳ 2027-01-12",
    "🆔 abc123 ⛔ def456",
    "[due:: 2027-01-15]",
    "[owner:: Robin Smith]",
    "@{2027-01-15}",
    "^a1b2c3",
    "%%ask legal first%%",
    "%%a #agent b%% %%c%%",
    "<!-- ask legal first -->",
    "#priority:high",
    "#v1.2",
    "#🏠home",
    "#работа/дом",
    "@done(2027-01-02)",
]


@pytest.mark.parametrize("addition", ADDITIONS)
def test_an_addition_is_no_part_of_the_title_and_outlasts_renames(desk, addition):
    desk.type_after(LINE, f" {addition}")
    desk.type_after("Dark mode", f" {addition}" * (addition[0] not in "^#"))
    desk.sync()
    assert desk.column("title") == ["Keep carts", "Dark mode"]

    desk.edit("Keep carts", "Keep baskets")
    desk.ok("start", "T-1")
    desk.sync()
    assert desk.column("title") == ["Keep baskets", "Dark mode"]
    assert addition in desk.item().splitlines()[0]


@pytest.mark.parametrize(
    "line",
    [
        "- [/] T-1 Keep carts #backlog",
        "- [>] T-1 Keep carts #backlog",
        "- [✓] T-1 Keep carts #backlog",
        "- [] T-1 Keep carts #backlog",
        "- [  ] T-1 Keep carts #backlog",
        "- [ ] ~~T-1~~ Keep carts #backlog",
        "- [ ] ~~T-1 Keep carts~~ #backlog",
        "- [ ] ~~T-1 Keep carts #backlog~~",
        "- [ ] 🔥 T-1 Keep carts #backlog",
        "- [ ] ⚠️👩‍💻 T-1 Keep carts #backlog",
        "- [ ] T-1 Keep %%all%% carts #backlog",
        "- [ ] %%mine%% T-1 Keep carts #backlog",
    ],
)
def test_it_is_still_the_same_open_ticket(desk, line):
    desk.edit(LINE, line)
    saved = desk.text
    assert desk.sync_quietly()["warnings"] == []
    assert desk.text == saved


@pytest.mark.parametrize("box", ["[x]", "[X]", "[x ]", "[ x]"])
def test_only_x_closes_it(desk, box):
    desk.edit(LINE, f"- {box} T-1 Keep carts #backlog ✅ 2027-01-02")
    desk.sync()
    assert (desk.column("closed"), desk.column("title")) == ([1, 0], ["Keep carts", "Dark mode"])
    assert desk.text.count("Keep carts") == 1


def test_a_private_comment_that_is_never_closed_is_not_published(desk):
    desk.type_after("Keep carts", " %%ask legal")
    desk.sync_quietly()
    assert "%%ask legal" in desk.text
