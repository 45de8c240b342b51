"""`work clean` deletes nothing that exists only in a worktree."""

from clawban.work.sandbox.home import Home


def test_clean_removes_only_what_is_merged_and_unchanged(shop):
    [work] = shop.work("task", "Keep carts")["work"]
    note = shop.worktree() / "note.txt"
    assert shop.ok("work", "clean")["removed"] == []

    shop.git("merge", work["branch"])
    note.write_text("Mine.")
    assert shop.ok("work", "clean")["removed"] == []

    note.unlink()
    assert (home := Home(note.parent).path).exists()
    assert shop.ok("work", "clean")["removed"] == [work["key"]]
    assert (note.parent.exists(), home.exists()) == (False, False)


def test_a_branch_is_not_judged_by_another_commit_that_is_checked_out(shop):
    [work] = shop.work("task", "Keep carts")["work"]
    shop.git("commit", "--allow-empty", "-m", "Move on")
    shop.git("-C", shop.worktree(), "checkout", "--detach", "main")

    assert "left the branch" in shop.ok("work", "clean")["kept"][work["key"]]
    assert shop.changed_files() == ["change-1.txt"]


def test_edited_notes_stay_even_if_git_ignores_them(shop):
    (shop.folder / ".git" / "info" / "exclude").write_text("CLAUDE.local.md")
    (shop.folder / "CLAUDE.local.md").write_text("Use tabs.")
    [work] = shop.work("task", "Keep carts")["work"]
    shop.git("merge", work["branch"])
    notes = shop.worktree() / "CLAUDE.local.md"

    notes.write_text("Use spaces.")
    assert "CLAUDE.local.md" in shop.ok("work", "clean")["kept"][work["key"]]
    notes.write_text("Use tabs.")
    assert shop.ok("work", "clean")["removed"] == [work["key"]]


def test_an_undone_edit_is_announced_and_outlives_the_worktree(shop, agent):
    agent.follows(reviewer=[{"write": {"README.md": "Typed meanwhile."}}])
    progress = shop.run("work", "task", "Keep carts", *shop.flags).stderr
    shop.git("merge", *shop.branches())

    assert shop.ok("work", "clean")["removed"]
    patches = list(shop.folder.rglob("undone-*.patch"))
    assert patches
    for patch in patches:
        assert "+Typed meanwhile." in patch.read_text()
        assert str(patch) in progress


def test_a_later_round_starts_from_the_base_as_it_then_is(shop, board):
    shop.work("next")
    shop.git("merge", *shop.branches())
    shop.ok("work", "clean")
    board.let_time_pass()
    board.comment("T-1", "Expire them too")
    shop.work("next")

    assert (shop.worktree() / "change-1.txt").exists()
    assert sum("Plan:" in comment for comment in board.comments("T-1")) == 2


def test_an_ignored_file_stays_if_the_person_left_it(shop, agent, board):
    (shop.folder / ".git" / "info" / "exclude").write_text("build/\n")
    shop.settings(init=["sh", "-c", "mkdir -p build; touch build/installed"])
    agent.follows(developer=[{"run": [["touch", "build/compiled"]]}])
    shop.work("next")
    (mine := shop.worktree() / "build" / "mine").write_text("Mine.")
    board.let_time_pass()
    board.comment("T-1", "Expire them too")
    shop.work("next")
    shop.git("merge", *shop.branches())

    reason = "it has ignored files that may be yours: build/mine"
    assert shop.ok("work", "clean")["kept"] == {"T-1": reason}
    mine.unlink()
    assert shop.ok("work", "clean")["removed"] == ["T-1"]
