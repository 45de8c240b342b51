"""All that reads or upgrades format 1, in which release 0.1.0 wrote a ticket's lines.

`read.formats` chooses it. Format 1 shared only answers, so whatever else the person had in a quote
stays private. A ticket is upgraded once the tracker has its answers.
"""

from mdbridge.document.format1 import title_of
from mdbridge.sync.format1.hidden_line import Format1HiddenLine, recovered
from mdbridge.sync.format1.ticket_line import Format1Line

__all__ = ["Format1HiddenLine", "Format1Line", "recovered", "title_of"]
