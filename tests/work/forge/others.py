"""Those who share the remote with a run: people, and other machines."""

import shutil


class Person:
    """Works in a clone of their own."""

    def __init__(self, shop, branch):
        self._shop, self._folder = shop, shop.folder.with_name("clone")
        shop.git("clone", "-b", branch, shop.folder.with_name("remote.git"), self._folder)

    def git(self, *args):
        identity = ("-c", "user.name=you", "-c", "user.email=you@example.com")
        return self._shop.git("-C", self._folder, *identity, *args)

    def push(self, name, text="By hand.\n"):
        (self._folder / name).write_text(text)
        self.git("add", name)
        self.git("commit", "-m", name)
        self.git("push", "origin", "HEAD")


def change_machine(shop):
    """Leave only what machines share: the board and the remote."""
    for work in shop.ok("work", "status")["work"]:
        shop.git("worktree", "remove", "--force", work["worktree"])
        shop.git("branch", "-D", work["branch"])
    shutil.rmtree(shop.folder / ".clawban" / "work")


def add_workflow(shop, text):
    """Put a workflow of GitHub Actions on the remote's `main`."""
    (shop.folder / ".github" / "workflows").mkdir(parents=True, exist_ok=True)
    (shop.folder / ".github" / "workflows" / "ci.yml").write_text(text)
    shop.git("add", ".github")
    shop.git("commit", "-m", "Add CI")
    shop.git("push", "origin", "main")
