"""How each CLI reads its arguments and reports a reply. `send` gives a status and a body."""

import json

_UNREACHABLE = "error sending request for url (https://api.linear.app/graphql): refused"
_BAD_CALL = (2, "Usage: linear", "error: Unknown option or command")


def _text(body):
    return body if isinstance(body, str) else json.dumps(body, separators=(",", ":"))


def schpet(arguments, stdin, send):
    match arguments:
        case ["api", "--help"]:
            return 0, "Usage: linear api [query]\n  --variable\n  --variables-json", ""
        case ["api", "-", "--variables-json", variables]:
            status, body = send(stdin, json.loads(variables))
        case ["api", query, "--variable", "input=@-", "--variables-json", variables]:
            status, body = send(query, json.loads(variables) | {"input": json.loads(stdin)})
        case _:
            return _BAD_CALL
    if status is None:
        return 1, "", f"✗ API request failed: {body or _UNREACHABLE}\n"
    if status >= 400:
        return 1, "", _text(body)
    return int(isinstance(body, dict) and "errors" in body), _text(body), ""


def finesssee(arguments, stdin, send):
    match arguments:
        case ["api", "--help"]:
            return 0, "Commands:\n  query\n  mutate", ""
        case ["--output", "json", "whoami"]:
            status, body = send("query Viewer { viewer { id displayName } }", {})
            if status == 200 and "errors" not in body:
                body = body["data"]["viewer"]
        case ["--output", "json", "api", "query" | "mutate", "-", *flags] if set(flags[::2]) <= {
            "-v"
        }:
            pairs = (pair.split("=", 1) for pair in flags[1::2])
            status, body = send(stdin, {name: json.loads(value) for name, value in pairs})
        case _:
            return _BAD_CALL
    if status is None:
        return _report(1, body or _UNREACHABLE)
    if status >= 400:
        return _report({401: 3, 429: 4}.get(status, 1), f"HTTP {status}", body)
    if isinstance(body, str):
        return _report(1, "error decoding response body")
    return _report(1, "GraphQL error", body["errors"]) if "errors" in body else (0, _text(body), "")


def _report(code, message, details=None):
    report = {"error": True, "message": message, "code": code, "details": details}
    return code, "", _text(report | {"retry_after": None})


DIALECTS = {"linear": schpet, "linear-cli": finesssee}
