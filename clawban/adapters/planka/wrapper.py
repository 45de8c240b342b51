"""Gives `planka-cli` a JSON interface. It runs in that CLI's interpreter, never in Clawban's.

The CLI's own code finds the credentials and signs in. Every message is one line of JSON:

    out  {"url": "https://planka.example", "user_id": "11"}               once: who am I, and where
    in   {"method": "GET", "path": "/api/cards/31", "params": {}, "body": null, "etag": null}
    out  {"status": 200, "text": "{…}", "retry_after": null, "etag": "…"}

A request needs only its method and path. In place of any line out may come
{"failure": "…", "detail": "…"}, with "status" and "retry_after" if the server refused the sign-in.
The end of the input signs out. Only the standard library may be imported here.
"""

import io
import json
import signal
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 30


def main() -> None:
    # These reach the whole process group. Clawban ends its step, then closes our input.
    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP"):  # Windows lacks the last.
            signal.signal(number, signal.SIG_IGN)
    planka = sign_in()
    try:
        say(url=address(planka.client), user_id=planka.current_id)
        for line in sys.stdin:
            relay(planka.client, json.loads(line))
    finally:
        with suppress(Exception):  # What was written stands, whether or not this succeeds.
            planka.logout()


def sign_in() -> Any:
    printed = io.StringIO()
    try:
        with redirect_stdout(printed):
            return import_module("scripts.planka_cli").get_planka()
    except (ImportError, AttributeError) as error:
        say(failure="unsupported", detail=str(error))
    except (SystemExit, RuntimeError) as error:  # The second is how typer exits.
        say(failure="sign_in", detail=printed.getvalue() or str(error), **refusal(error))
    sys.exit(1)


def refusal(error: BaseException | None) -> dict[str, object]:
    """The CLI prints the same words for a wrong password and for a server that is down."""
    while error is not None:
        if (response := getattr(error, "response", None)) is not None:
            return verdict(response)
        error = error.__context__
    return {}


def verdict(response: Any) -> dict[str, object]:
    return {"status": response.status_code, "retry_after": response.headers.get("Retry-After")}


def address(client: Any) -> str:
    """Without a proxy's user and password, since this ends up in todo files."""
    url = urlsplit(str(client.base_url))
    return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl().rstrip("/")


def relay(client: Any, request: dict[str, Any]) -> None:
    if not request["path"].startswith("/api/"):  # A full URL would be sent the token.
        say(failure="refused", detail="The path must start with /api/.")
        return
    try:
        response = client.request(
            request["method"],
            request["path"],
            params=request.get("params"),
            json=request.get("body"),
            headers={"If-None-Match": request["etag"]} if request.get("etag") else {},
            timeout=TIMEOUT_SECONDS,
        )
    except Exception as error:  # noqa: BLE001 - The client's own error types cannot be imported.
        say(failure="transport", detail=f"{type(error).__name__}: {error}")
    else:
        say(text=response.text, etag=response.headers.get("ETag"), **verdict(response))


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main()
