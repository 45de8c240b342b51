"""Read, edit and sync a todo file in the todolist-md convention.

The names below are the public API. Each is imported on first use, as the parser is slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mdbridge.errors import FileError, TodoError
    from mdbridge.tasks import Answer, Selector, Task, TaskError
    from mdbridge.todo import TodoFile

__all__ = ["Answer", "FileError", "Selector", "Task", "TaskError", "TodoError", "TodoFile"]

_MODULE_OF = {
    "Answer": "tasks",
    "FileError": "errors",
    "Selector": "tasks",
    "Task": "tasks",
    "TaskError": "tasks",
    "TodoError": "errors",
    "TodoFile": "todo",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
