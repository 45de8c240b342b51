"""The agent's verbs as tools. A class's docstring and fields are what the agent reads."""

from abc import abstractmethod
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from clawban.app import reporting, ticket_edits, ticket_list, views
from clawban.app.project import Project
from clawban.cli.ticket_text import page_of
from clawban.core import editing, listing
from clawban.core.errors import LONGEST_TEXT
from clawban.core.tickets import Stage, Ticket

# A command line cannot hold a NUL, so nothing behind it expects one in a name.
_Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Id = Annotated[_Word, Field(description="Such as T-1, GH-12 or ENG-7, or the ticket's URL.")]
_Markdown = Annotated[str, Field(description=f"Markdown, of at most {LONGEST_TEXT:,} characters.")]
_All = Annotated[bool, Field(description="List every comment, and former descriptions.")]
_Key = Annotated[_Word | None, Field(description="The same key never writes twice.")]
_After = Annotated[list[_Word], Field(description="Tickets that must close before it is ready.")]
_Parent = Annotated[_Word | None, Field(description="The ticket that it is a part of.")]
_Due = Annotated[str | None, Field(description="YYYY-MM-DD, or none.")]


class Verb(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @abstractmethod
    def run(self, project: Project) -> views.Json: ...


class Show(Verb):
    """Read a ticket with its last ten comments, newest first, its last_exchange and context."""

    id: _Id
    all: _All = False
    page: int | None = Field(None, ge=1, description="Read a long ticket uncut, a page at a time.")

    def run(self, project: Project) -> views.Json:
        ticket = project.with_brief(project.show(self.id))
        project.note_seen(ticket)
        if self.page:
            return page_of(ticket, self.page)
        return views.shown(ticket, every_comment=self.all)


class Next(Verb):
    """Get the one ticket to work on now. It first reopens the tickets that people answered."""

    claim: bool = Field(False, description="Also start it, so that no other agent gets it.")
    all: _All = False

    def run(self, project: Project) -> views.Json:
        found = project.next(claim=self.claim)
        if isinstance(found, Ticket):
            found = project.with_brief(found)
            project.note_seen(found)
            return views.shown(found, every_comment=self.all) | {"changed": self.claim}
        return views.no_work(found)


class Start(Verb):
    """Move a ticket to in-progress, before you begin to work on it."""

    id: _Id

    def run(self, project: Project) -> views.Json:
        return views.written(project.start(self.id))


class Release(Verb):
    """End your claim, and return the ticket from in-progress to the backlog."""

    id: _Id

    def run(self, project: Project) -> views.Json:
        return views.written(project.release(self.id))


class Update(Verb):
    """Report progress in a comment. Act on the news that it returns."""

    id: _Id
    text: _Markdown
    key: _Key = None

    def run(self, project: Project) -> views.Json:
        outcome, news = reporting.update(project, self.id, self.text, self.key)
        return views.written(outcome) | {"news": news}


class Ask(Verb):
    """Ask a person, and move the ticket to blocked. It returns to the backlog once answered."""

    id: _Id
    text: _Markdown

    def run(self, project: Project) -> views.Json:
        return views.written(project.ask(self.id, self.text))


class Complete(Verb):
    """Say what changed and how you checked it, and move the ticket to in-review."""

    id: _Id
    summary: _Markdown

    def run(self, project: Project) -> views.Json:
        return views.written(reporting.complete(project, self.id, self.summary))


class Create(Verb):
    """Add a backlog ticket, assigned to the signed-in user."""

    title: str = Field(description="One line.")
    body: _Markdown = ""
    after: _After = []
    parent: _Parent = None
    top: bool = Field(False, description="Put it first in the backlog.")
    due: _Due = None
    key: _Key = None

    def run(self, project: Project) -> views.Json:
        place = editing.Edit(
            due=ticket_edits.read_due(self.due), parent=self.parent, after=self.after
        )
        made = ticket_edits.create(project, self.title, self.body, self.key, place, top=self.top)
        return views.written(made)


class Edit(Verb):
    """Change a ticket's text, blockers, parent or due date. What you leave out stays as it is."""

    id: _Id
    title: str | None = Field(None, description="One line.")
    body: _Markdown | None = None
    after: _After = []
    not_after: list[_Word] = Field([], description="Tickets that it no longer waits for.")
    parent: _Parent = None
    no_parent: bool = False
    due: _Due = None

    def run(self, project: Project) -> views.Json:
        due = ticket_edits.read_due(self.due)
        parent = ticket_edits.read_parent(self.parent, no_parent=self.no_parent)
        wanted = editing.Edit(self.title, self.body, due, parent, self.after, self.not_after)
        return views.written(ticket_edits.edit(project, self.id, wanted))


class Move(Verb):
    """Change a ticket's place in the backlog. Give one of top, bottom and before."""

    id: _Id
    top: bool = False
    bottom: bool = False
    before: _Id | None = None

    def run(self, project: Project) -> views.Json:
        return views.written(
            ticket_edits.move(
                project, self.id, top=self.top, bottom=self.bottom, before=self.before
            )
        )


class Close(Verb):
    """Close a ticket without review, unless it waits for a person. Usually, use complete."""

    id: _Id
    cancel: bool = Field(False, description="As not planned. What waits for it is not freed.")
    reason: str | None = Field(None, description="Why it is cancelled.")

    def run(self, project: Project) -> views.Json:
        closed = ticket_edits.close(project, self.id, cancel=self.cancel, reason=self.reason)
        return views.written(closed)


class Park(Verb):
    """Keep a ticket, and the backlog under it, for later. It asks nobody: if stuck, use ask."""

    id: _Id
    until: str | None = Field(None, description="YYYY-MM-DD. With none, a person returns it.")

    def run(self, project: Project) -> views.Json:
        return views.written(ticket_edits.park(project, self.id, self.until))


class List(Verb):
    """List or search tickets, the backlog first and in its order."""

    stage: Stage | None = None
    ready: bool = Field(False, description="Only tickets that next may hand out.")
    search: str = Field("", description="Words that the title, body or comments must have.")
    closed: bool = Field(False, description="The closed tickets instead, last updated first.")
    limit: int = Field(listing.DEFAULT_LIMIT, ge=0, le=100)

    def run(self, project: Project) -> views.Json:
        query = listing.Query(self.stage, self.ready, self.search, self.closed, self.limit)
        return ticket_list.matching(project, query)


class Suggest(Verb):
    """Offer an idea that needs no answer. It shows under the ticket in the person's todo file."""

    id: _Id
    text: _Markdown
    key: _Key = None

    def run(self, project: Project) -> views.Json:
        return views.written(project.suggest(self.id, self.text, self.key))


# `comment` and `unpark` are for the person, so no agent gets them.
VERBS: dict[str, type[Verb]] = {
    verb.__name__.lower(): verb
    for verb in (
        Show,
        Next,
        Start,
        Release,
        Update,
        Ask,
        Complete,
        Create,
        Edit,
        Move,
        Close,
        Park,
        List,
        Suggest,
    )
}
