"""Follows the saves of one view, to tell an undo from an old copy of the file. No I/O.

A view is the file as one editor has loaded it. It may never reload, so each of its saves lacks
what was written since. All of them have the same hidden lines, by which the view is known.

A save is read as parts, such as one ticket's title. A part that returns to an earlier value takes
an edit back. Whether the person meant that depends on what else the same save does.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from mdbridge.file import MISSING, Stamp

OWN_TEXT = "own-text"
"""The part that stands for all lines which belong to no other part."""
ORDER = "order"
"""The part that stands for the order of the tickets."""

ABSENT = "absent"
"""As the title of an `#agent` task: it was deleted or reworded."""

_TASK = "#agent"
_TITLE = "title"
_MOST_VALUES = 100


class Origin(StrEnum):
    """Where the save came from that gave a part its value."""

    SAME_VIEW = "same view"
    """It follows the view's previous save, so whatever it takes back is an undo."""
    UNCLEAR = "unclear"
    """It may as well be from a second view, or a backup."""
    OLD_COPY = "old copy"
    OLD_UNDO = "old undo"
    """An old copy that would have been an undo, but for its time."""

    @property
    def is_old(self) -> bool:
        return self in (Origin.OLD_COPY, Origin.OLD_UNDO)


class Save(NamedTuple):
    """One state of the file, as far as `View` has to know it."""

    hidden_lines: str
    """A digest of them all."""
    stamp: Stamp
    saved_ns: int
    """Its modification time, or now if that lies in the future."""
    parts: Mapping[str, str]
    """By name, a digest of each part that it has, or "" if the part is as it was loaded."""
    is_by_git: bool = False


class Trail(NamedTuple):
    """What one part has been in a view."""

    value: str = ""
    save: int = 0
    """The number of the save whose edit that value is."""
    first_saves: Mapping[str, int] = {"": 0}
    """By each value that the part has had, the number of the save that first had it."""
    origin: Origin = Origin.UNCLEAR
    is_return: bool = True
    """Whether the part has had this value before."""

    def was_typed_in(self, save: int) -> bool:
        """Tell whether that save is known to have given the part a value."""
        known = [*self.first_saves.items(), (self.value, self.save)]
        return any(number == save and value != ABSENT for value, number in known)

    def changed(self, value: str, save: int, origin: Origin) -> "Trail":
        """Return the trail after a save that gives the part another value."""
        first = self.first_saves.get(value)
        kept = list(self.first_saves.items())[-_MOST_VALUES:]
        first_saves = {"": 0, **dict(kept), value: save if first is None else first}
        is_edit = first is None or value == ABSENT or origin is Origin.SAME_VIEW
        return Trail(
            value, save if is_edit else first_saves[value], first_saves, origin, first is not None
        )


@dataclass(frozen=True)
class View:
    """What the saves of one view have been, up to its newest."""

    hidden_lines: str = ""
    stamp: Stamp = MISSING
    saved_ns: int = 0
    saves: int = 0
    is_old_copy: bool = False
    untagged: Collection[str] = ()
    """The states of the cancelled lines that have lacked `#wontfix` since they were unticked."""
    trails: Mapping[str, Trail] = field(default_factory=dict)
    """By name, the parts that were ever edited."""

    @classmethod
    def from_json(cls, text: str) -> "View":
        hidden_lines, stamp, *others, trails = json.loads(text)
        trails = {
            name: Trail(*each)._replace(origin=Origin(each[3])) for name, each in trails.items()
        }
        return replace(cls(hidden_lines, Stamp(*stamp), *others), trails=trails)

    def to_json(self) -> str:
        return json.dumps(list(vars(self).values()))

    @property
    def tickets(self) -> set[str]:
        """The refs of the tickets whose lines were ever edited."""
        return {name.partition(" ")[0] for name in self.trails} - {_TASK, OWN_TEXT, ORDER}

    @property
    def tasks(self) -> set[str]:
        """The names of the `#agent` tasks that were ever there."""
        parts = (name.partition(" ") for name in self.trails)
        return {rest.rpartition(" ")[0] for first, _, rest in parts if first == _TASK}

    @property
    def has_edits(self) -> bool:
        return any(name != OWN_TEXT for name in self.trails)

    def trail(self, name: str) -> Trail:
        """Return a part's trail. One that this view never edited has no claim to be an undo."""
        untouched = Trail(origin=Origin.OLD_COPY if self.is_old_copy else Origin.UNCLEAR)
        trail = self.trails.get(name, untouched)
        is_outdated = self.is_old_copy and not trail.origin.is_old
        return trail._replace(origin=Origin.OLD_UNDO) if is_outdated else trail

    def has_deleted(self, task_name: str) -> bool:
        """Tell whether the view took an `#agent` task out, and typed no other in that save."""
        titles = {name: self.trail(part_of_task(name, _TITLE)) for name in self.tasks}
        removal = titles.pop(task_name, Trail())
        if (removal.value, removal.origin) != (ABSENT, Origin.SAME_VIEW):
            return False
        return not any(each.was_typed_in(removal.save) for each in titles.values())

    def after(self, save: Save) -> "View":
        """Return the view with one more save.

        A save with other hidden lines goes on from this view too, since deleting a ticket's lines
        changes them. After a reload, it just has none of the edited parts. But it may as well be
        from a view that was loaded earlier, so the difference counts as a new edit.
        """
        is_same = save.hidden_lines == self.hidden_lines
        trails = {name: e for name, e in self.trails.items() if is_same or name in save.parts}
        own_text = save.parts[OWN_TEXT]
        if not is_same or OWN_TEXT not in trails:  # What a reload brings is no edit.
            trails[OWN_TEXT] = Trail(own_text, first_saves={own_text: 0})
        changes = {
            name: e for name, e in save.parts.items() if e != trails.get(name, Trail()).value
        }
        kept = [e.save for name, e in trails.items() if e.value and e.value == save.parts.get(name)]
        before = {name: trails.get(name, Trail()) for name in changes}
        returns = [
            name for name, value in changes.items() if value in (ABSENT, *before[name].first_saves)
        ]
        # A task that comes or goes changes the order with it, whichever save changed that last.
        has_task = any(name.startswith(_TASK) for name in returns)
        # A reworded task comes back in the place of one that goes, which makes one edit.
        is_reworded = ABSENT in changes.values()
        taken_back = {
            before[name].save
            for name in returns
            if not ((has_task and name == ORDER) or (is_reworded and before[name].value == ABSENT))
        }
        has_new_edit = len(changes) > len(returns) or not is_same
        is_undo = _is_undo(taken_back, kept, has_new_edit=has_new_edit)
        is_old_copy = save.is_by_git or save.saved_ns <= self.saved_ns
        for name, value in changes.items():
            keeps_later_edit = max(kept, default=0) > before[name].save
            is_sure = is_undo if name in returns else keeps_later_edit
            if is_old_copy:
                origin = Origin.OLD_UNDO if is_sure and not save.is_by_git else Origin.OLD_COPY
            else:
                origin = Origin.SAME_VIEW if is_sure else Origin.UNCLEAR
            trails[name] = before[name].changed(value, self.saves + 1, origin)
        if self.is_old_copy and not is_old_copy:
            # It agrees with the old copy, but may follow the save before that.
            doubtful = (name for name, e in trails.items() if e.origin is Origin.OLD_COPY)
            trails |= {name: trails[name]._replace(origin=Origin.UNCLEAR) for name in doubtful}
        saved_ns = max(save.saved_ns, self.saved_ns)
        return View(
            save.hidden_lines, save.stamp, saved_ns, self.saves + 1, is_old_copy, trails=trails
        )


def part_of_line(ref: str, at: str | None, name: str) -> str:
    """Name a part of a ticket's lines. It is another part once the hidden line has a new date."""
    return f"{ref} {at} {name}"


def part_of_task(task_name: str, name: str) -> str:
    """Name a part of an `#agent` task."""
    return f"{_TASK} {task_name} {name}"


def _is_undo(taken_back: Collection[int], kept: Collection[int], *, has_new_edit: bool) -> bool:
    """Tell whether a save is an undo, by the saves whose edits it takes back and keeps.

    A second view lacks all the edits of this one, and has one of its own. A backup lacks the last
    few.
    """
    if len(taken_back) != 1:
        return False
    return not has_new_edit or max(kept, default=0) > max(taken_back)
