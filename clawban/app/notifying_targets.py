"""Where notifications go. Only this module needs the extra `notify`."""

from contextlib import suppress

from apprise import Apprise, NotifyFormat
from apprise.utils.parse import parse_urls


class Target:
    """A failure is never explained, since a plugin's error can quote the URL and its secret."""

    def __init__(self, number: int, url: str) -> None:
        self.number = number
        self.url = url
        self.is_usable = False
        self._apprise = Apprise()
        with suppress(Exception):
            self.is_usable = self._apprise.add(url)

    def send(self, title: str, body: str) -> bool:
        with suppress(Exception):
            return bool(self._apprise.notify(body, title, body_format=NotifyFormat.TEXT))
        return False


def parse_targets(urls: str) -> list[Target]:
    found = parse_urls(urls)  # type: ignore[no-untyped-call]
    return [Target(number, url) for number, url in enumerate(found, start=1)]
