"""Makes an agent's result fit to be published, before any of it is shortened or stored."""

import re
from typing import Any

from clawban.work.job import Job

_FOR_OTHER_ROLES = ("description", "notes", "problems")
"""They may quote output. Of these only `problems` is ever posted, through `Job.count_failure`."""


def redacted(job: Job, result: object) -> object:
    """Take quoted output, secrets and the worktree's path out of every text in `result`."""
    printed = job.private_output()

    def cleaned(value: Any, field: str) -> Any:
        match value:
            case dict():
                return {key: cleaned(each, key) for key, each in value.items()}
            case list():
                return [cleaned(each, field) for each in value]
            case str() if field in _FOR_OTHER_ROLES:
                return _portable(job, printed.without_secrets(value))
            case str() if field != "id":
                return job.run.masked(_portable(job, printed.without_quotes(value)))
        return value

    return cleaned(result, "")


def _portable(job: Job, text: str) -> str:
    """Agents name files by their whole paths, which tell of this machine."""
    for folder in (job.folder.resolve(), job.folder):
        text = re.sub(rf"{re.escape(str(folder))}(?![\w-])", ".", text)
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="replace").decode()
