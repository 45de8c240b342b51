"""The model of words: each that is shared reaches the board once, and no other ever does."""

import re
from collections import Counter, defaultdict
from itertools import dropwhile

from tests.proof.scribbles import items, words

_ALL = "said|maybe|mine"
_CLAWBANS = r"\u2060|bot:|Not sent|Agent (?:asked|completed)|Progress,|You:|You, \d|Tick to|\\[_\[]"


class WordLedger:
    def __init__(self, world):
        self._world = world
        self._unsent = {}
        """By the text of a copy, the words that no pass has dealt with in that copy."""
        self._repeats = Counter()
        """How often a word may come again, as part of a text that was changed around it."""
        self._in_bodies = set()
        self._due = set()
        self._came_with = {}
        """By word, those that reached its body in the same pass."""
        self._may_be_undone = set()
        """The words that a save has taken out, if that save may be an undo."""
        self._typed_at = defaultdict(set)
        self._saved = defaultdict(list)
        """By hidden line, the words under it in each save."""

    def note_save(self, before, after):
        new = set(words(after)) - set(words(before))
        self._note_undos(set(words(after, _ALL)), set(words(before, _ALL)))
        self._note_replacements(after)
        unsent = self._unsent.get(before, set())
        self._unsent[after] = unsent | new
        for item in (item for item in items(after) if new & set(words(item))):
            position = min(map(item.index, (new | unsent) & set(words(item))))
            sent = re.search(r"(?s)(?:--> |\n  > )You:.*", item)
            is_changed = sent and any(item.rindex(w) > position for w in words(sent[0]))
            # An answer that is changed goes whole, and so does one that was typed on elsewhere.
            self._repeats.update(set(words(item)) & unsent)
            self._repeats.update(self._answer_of(item, sent[0]) - new if is_changed else ())
            typed_on = (e for e in item.splitlines() if sent and new & set(words(e)))
            above = (e for e in typed_on if item.index(e) < sent.start() and not is_changed)
            if self._answer_of(item, "") & set(words("\n".join(above))):
                self._repeats.update(self._answer_of(item, sent[0]) - new)
            # So does a block of the description that the board has changed too.
            self._repeats.update(set(words(item)) & self._in_bodies)

    def _note_undos(self, saved, loaded):
        """A save that also has new words is an undo only if it keeps later ones.

        To take out only a part of what one pass has sent is a plain deletion.
        """
        newest_kept = max(map(_serial, saved & loaded), default=0)
        for word in set(words(self._bodies())) - saved:
            is_part = saved & self._came_with.get(word, set())
            if saved <= loaded or newest_kept > _serial(word) or is_part:
                self._may_be_undone.add(word)

    def _note_replacements(self, saved):
        """Another word in the same place, under the same hidden line, reads as a correction."""
        for item in items(saved):
            hidden_line = tuple(re.findall("bot: clawban v.*", item))
            self._note_returns(set(words(item)), self._saved[hidden_line])
            for number, line in enumerate(item.splitlines()):
                there = self._typed_at[hidden_line, number]
                if words(line):
                    self._may_be_undone |= there - set(words(saved))
                    there.update(words(line))

    def _note_returns(self, saved, earlier):
        """An answer that returns after another one is sent again, as the last word."""
        for word in saved:
            since = dropwhile(lambda each, word=word: word not in each, earlier)
            self._repeats[word] += any(word not in each and each - saved for each in since)
        earlier.append(saved)

    def note_seen(self, text):
        pass

    def note_state_deleted(self):
        pass

    def check_pass(self, saved):
        """Holds after any pass, however it ended. `saved` is the person's last save."""
        text, bodies = self._world.read(), self._bodies()
        comments = [re.sub(r"\AIn answer to:\n\n(?:>.*\n)+", "", each) for each in self._relayed()]
        own = [re.sub(r"(?m)^> .*\n\n(?=\S)", _unless_only_typed, each) for each in comments]
        titles = " ".join(ticket.title for ticket in self._world.tickets().values())
        board = "\n".join([bodies, titles, *comments])
        assert not words(board, "mine"), "Something private was published."
        assert not re.search(_CLAWBANS, board), "Clawban's own text was published."
        assert not re.search(r"Words \d", "\n".join(own)), "The agent's words came back."
        assert all(map(words, comments)), "A comment was posted that nobody typed."
        counts = Counter(words("\n".join([bodies, *own])))
        twice = [word for word, count in counts.items() if count > 1 + self._repeats[word]]
        assert not twice, f"Posted twice: {twice}"
        assert self._in_bodies - set(words(bodies)) <= self._may_be_undone, (
            "An edit of a body was undone."
        )
        for ticket in self._world.tickets().values():
            new = set(words(ticket.body)) - self._in_bodies
            self._came_with |= dict.fromkeys(new, new)
        self._in_bodies = set(words(bodies))
        self._due.update(words(board), words(self._world.all_bodies()))
        lost = set(words(saved, _ALL)) - set(words(text, _ALL))
        assert lost <= self._due, f"{lost - self._due} was eaten."
        if text != saved:
            left = (item for item in items(text) if "Not sent:" in item or item in saved)
            self._unsent[text] = self._unsent.get(saved, set()) & set(words("".join(left)))

    def check_settled(self):
        """Holds after a pass that met no trouble."""
        for item in items(self._world.read()):
            if "Not sent:" not in item:
                unsent = set(words(item, "said")) - self._due
                assert not unsent, f"Passed over in silence: {unsent}"

    def _answer_of(self, item, labelled):
        """The words from "You:" on, and the person's own lines above it that were sent."""
        sent = set(words("\n".join(self._relayed())))
        return set(words(labelled)) | (sent & set(words(re.sub(r"(?m)^  > >.*", "", item))))

    def _bodies(self):
        return "\n".join(ticket.body for ticket in self._world.tickets().values())

    def _relayed(self):
        comments = (
            each for ticket in self._world.tickets() for each in self._world.comments(ticket)
        )
        return [body for kind, body in comments if kind == "answer"]


def _serial(word):
    return int(re.sub(r"\D", "", word))


def _unless_only_typed(quotation):
    """Words typed in the middle of an entry quote their line. A person may type a quote too."""
    return (
        quotation[0]
        if re.fullmatch(r"> \w+\s*", quotation[0]) and "Words" not in quotation[0]
        else ""
    )
