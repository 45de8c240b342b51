"""Reads and writes a ticket's quote: the lines under it that start with `>`. No I/O.

The quote is the part of a todo file that is shared with the agent. Each of its lines has a `Role`:

    - [ ] T-1 Keep carts across restarts #blocked
      <!-- bot: clawban v=2 t=… -->                                the hidden line, above the quote
      > They must keep the coupon. %%Ask Ann.%%                    DESCRIPTION, with a private span
      >
      > > **Agent asked, 2026-12-27:** Redis or Postgres?          ENTRY of the conversation
      >
      > <!-- bot: question: Redis or Postgres? --> Answer: Redis   TYPED: the question line
      > and keep them for a month.                                 TYPED: the answer goes on
      >
      > <!-- bot: suggested --> Suggestion: Expire old carts.      SUGGESTION
      >
      > <!-- bot: note: Held until … (via clawban) --> Not sent: … NOTE
      <!-- bot: end of answer -->                                  a divider, below the quote
      The person's own notes, which are private.

Below the description, whatever is not known to be a bot's is the person's typing, so no word can
fall between two rules. Beside the manual's terms, the code uses these:

    marker     A `<!-- bot: … -->` comment.
    label      `Answer:` or `You:`, in front of the person's words.
    tombstone  The `Archived` or `Cleared` marker that replaces a question once it is over.
    divider    A marker or `<!-- -->` that starts a line, and so ends an answer.
    guard      An invisible U+2060 that keeps a ticket's text from acting as syntax in the file.
    body       The description as the board has it: whole, and without guards.
    block      A top-level block of Markdown, or one item of a top-level list.
    the app    todolist-md, which shows the file as a list of tasks.

Start with `parts`, which reads and edits a quote, and `place`, which finds and writes it in the
file. `description` and `entries` turn the board's texts into its lines, and `compare` tells the
person's edit from a formatter's rewrite.
"""
