"""Read, edit and sync a todo file in the todolist-md convention.

The names below are the public API. Each is imported on first use, as the parser is slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mdbridge.errors import FileError, TodoError
    from mdbridge.standalone.tasks import Answer, Selector, Task, TaskError
    from mdbridge.standalone.todo_file import TodoFile

__all__ = ["Answer", "FileError", "Selector", "Task", "TaskError", "TodoError", "TodoFile"]

_MODULE_OF = {
    "Answer": "standalone.tasks",
    "FileError": "errors",
    "Selector": "standalone.tasks",
    "Task": "standalone.tasks",
    "TaskError": "standalone.tasks",
    "TodoError": "errors",
    "TodoFile": "standalone.todo_file",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
