"""Moves a session's file, its rollout, out of the person's history and back for one call.

Codex reads and writes rollouts only in the folder that also holds the person's sign-in.
"""

import shutil

from clawban.work.agents.config_folder import ConfigFolder
from clawban.work.agents.sessions import SessionStore


def take(store: SessionStore, personal: ConfigFolder) -> None:
    """Move the newest session's rollout into the store."""
    if session_id := store.newest_id:
        store.take(personal.path.glob(f"sessions/*/*/*/rollout-*{session_id}*"))


def lend(store: SessionStore, session_id: str, personal: ConfigFolder) -> None:
    """Put a rollout back where Codex wrote it: in the folder of the day that its name tells."""
    store.begin(session_id)
    for rollout in list(store.folder.glob(f"rollout-*{session_id}*")):
        day = rollout.name.removeprefix("rollout-").partition("T")[0]
        folder = personal.path.joinpath("sessions", *day.split("-"))
        folder.mkdir(parents=True, exist_ok=True)
        shutil.move(rollout, folder)
