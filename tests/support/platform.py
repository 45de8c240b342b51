"""What a test can do on a platform behind Clawban's back, as people do in its web interface."""

from abc import ABC, abstractmethod

STAGES = ("backlog", "blocked", "in-progress", "in-review")


def under_mark(stored, body):
    """A person who edits a body's source leaves Clawban's line at its top."""
    first_line = stored.partition("\n")[0]
    return f"{first_line}\n\n{body}" if "clawban:v1:" in first_line else body


class Platform(ABC):
    """One empty board. Tickets go by the id that Clawban shows, stages by a word of STAGES."""

    setup_args = ()
    """What follows `clawban setup`, with the people's manual order in use."""

    authors = ("me", "colleague", "outsider", "bot", "deleted")
    """Who can comment here. "me" is the login that Clawban uses too."""

    has_due_dates = True
    can_remove_blockers = True

    @property
    def env(self):
        """The variables that point the platform's CLI at this board."""
        return {}

    def attach(self, folder):  # noqa: B027
        """Called once `setup` has run in `folder`."""

    @abstractmethod
    def add_ticket(self, title, *, body="", stage="backlog", assignee=None):
        """Add it last in the manual order. `stage` may be None; `assignee` "me" or "colleague"."""

    def add_outsiders_ticket(self, title, *, stage="backlog"):
        """Have an outsider both write and stage it. Only where `authors` has one."""
        raise NotImplementedError

    @abstractmethod
    def comment(self, ticket, text, *, by="me"):
        """Post exactly this text, with no mark."""

    @abstractmethod
    def edit_comment(self, ticket, old, new):
        """Replace some plain words in the newest comment, which has to be by "me"."""

    @abstractmethod
    def comments(self, ticket):
        """The stored bodies, oldest first."""

    @abstractmethod
    def stage(self, ticket):
        """None for a ticket that is closed or has no stage."""

    @abstractmethod
    def move(self, ticket, stage):
        """Drag it to a stage, which reopens it if closed, or with None off the board."""

    @abstractmethod
    def close(self, ticket): ...

    @abstractmethod
    def cancel(self, ticket):
        """Close it as not planned, in the way that people do here."""

    @abstractmethod
    def is_cancelled(self, ticket):
        """Going by what the platform stores."""

    @abstractmethod
    def delete(self, ticket): ...

    def move_away(self, ticket):
        """Hand it to another team or board. On most platforms that looks like a deletion."""
        self.delete(ticket)

    @abstractmethod
    def rename(self, ticket, title): ...

    @abstractmethod
    def set_body(self, ticket, body):
        """Make the body this Markdown, and leave Clawban's mark where it is."""

    @abstractmethod
    def put_first(self, ticket):
        """Drag it to the top of the manual order."""

    @abstractmethod
    def block(self, ticket, blocker):
        """In the platform's own way, as a person would."""

    @abstractmethod
    def nest(self, ticket, parent): ...

    @abstractmethod
    def blockers(self, ticket):
        """Their ids, as the platform stores them."""

    @abstractmethod
    def parent(self, ticket): ...

    @abstractmethod
    def titles(self):
        """Of all tickets, closed ones too, oldest first."""

    @abstractmethod
    def spellings(self, ticket):
        """Every other way in which people paste this ticket's id."""

    @abstractmethod
    def unknown_id(self):
        """A well-formed id that no ticket has."""

    def use_real_time(self):  # noqa: B027
        """Set a fake's clock to now, since the age of a claim goes by this machine's."""

    def let_time_pass(self):  # noqa: B027
        """Make what happens next fall in a later tick of the platform's clock."""
