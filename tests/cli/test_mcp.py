"""The real server process, driven by the SDK's own client."""

import asyncio
import json
import sys

import pytest

from tests.cli.test_output_schema import check
from tests.support.cli import Clawban


def converse(folder, calls, *flags, **options):
    """The server's tools, and the document that each call returns."""
    mcp = pytest.importorskip("mcp")
    args = ["-m", "clawban", "mcp", "--dir", str(folder), *flags]
    server = mcp.StdioServerParameters(command=sys.executable, args=args)

    async def run():
        async with mcp.Client(server, **options) as client:
            listing = await client.list_tools()
            return listing.tools, [await client.call_tool(*call) for call in calls]

    tools, results = asyncio.run(run())
    for result in results:
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.is_error == (result.structured_content["status"] == "error")
    return {tool.name: tool for tool in tools}, [result.structured_content for result in results]


def as_command(name, arguments):
    given = ((key, value) for key, value in arguments.items() if key != "id")
    flags = (f"--{key}" if value is True else f"--{key}={value}" for key, value in given)
    return [name, *filter(None, [arguments.get("id")]), *flags, "--json"]


def timeless(document):
    def without_times(fields):
        return {key: value for key, value in fields.items() if not key.endswith("_at")}

    return json.loads(json.dumps(document), object_hook=without_times)


def test_the_tools_give_what_the_commands_give(fresh, tmp_path):
    twin = Clawban(tmp_path / "twin")
    twin.folder.mkdir()
    for project in (fresh, twin):
        project.ok("setup", "--adapter", "local")
    calls = [
        ("next", {}),
        *[("create", {"title": "Keep carts", "body": "Café\n\n**now**", "key": "k"})] * 2,
        ("next", {}),
        ("start", {"id": "t-1"}),
        ("next", {}),
        *[("update", {"id": "T-1", "text": "Half done.", "key": "half"})] * 2,
        ("suggest", {"id": "T-1", "text": "Add tax."}),
        ("release", {"id": "T-1"}),
        ("ask", {"id": "T-1", "text": " "}),
        ("ask", {"id": "T-1", "text": "Redis?"}),
        ("complete", {"id": "T-1", "summary": "Done."}),
        ("show", {"id": "T-1"}),
        ("show", {"id": "T-9"}),
        ("create", {"title": "Tax", "parent": "T-1", "due": "2027-01-15"}),
        ("create", {"title": "Dark mode"}),
        ("edit", {"id": "T-2", "title": "Add tax", "due": "none"}),
        ("move", {"id": "T-3", "before": "T-2"}),
        ("list", {"stage": "stage:backlog", "limit": 1}),
        ("close", {"id": "T-3", "cancel": True, "reason": "No need."}),
        ("park", {"id": "T-2", "until": "2999-01-15"}),
    ]

    tools, documents = converse(fresh.folder, calls)

    assert timeless(documents) == timeless([twin.run(*as_command(*call)).json for call in calls])
    assert tools.keys() == dict(calls).keys()
    assert tools["update"].input_schema["required"] == ["id", "text"]


def test_a_named_server_claims(clawban):
    clawban.ok("create", "--title", "Dark mode")
    clawban.ok("start", "T-1", "--as", "a2")
    calls = [("next", {"claim": True}), ("release", {"id": "T-1"})]

    _, (taken, refused) = converse(clawban.folder, calls, "--as", "a1")

    assert (taken["ticket"]["id"], taken["ticket"]["claim"]["agent"]) == ("T-2", "a1")
    assert refused["code"] == "claimed"


def test_wrong_calls_are_errors_that_write_nothing(clawban):
    wrong = [
        ("comment", {"id": "T-1", "text": "Yes."}),
        ("ask", {"id": "T-1"}),
        ("update", {"id": "T-1", "text": "Hi.", "kee": "k"}),
        ("start", {"id": ["T-1"]}),
        ("show", {"id": "T-1\0"}),
    ]
    right = [("show", {"id": 1}), ("next", {})]

    _, (*errors, shown, found) = converse(clawban.folder, wrong + right, mode="legacy")

    assert [error["code"] for error in errors] == ["usage"] * len(wrong)
    assert shown == found == clawban.ok("show", "T-1")
    assert shown["ticket"]["comments"] == []


def test_a_long_result_is_cut_and_can_be_read_in_pages(clawban):
    clawban.ok("create", "--title", "Long", "--body", '"\t' * 35_000 + "The end.")
    clawban.ok("ask", "T-2", "--text", "Redis?")
    clawban.ok("comment", "T-2", "--text", answer := "Postgres. " * 4_000 + "Really.")
    for number in range(11):
        clawban.ok("update", "T-2", "--text", f"{number} " + "x" * 9_000)
    pages = [("show", {"id": "T-2", "page": number}) for number in range(1, 9)]

    _, documents = converse(clawban.folder, [("show", {"id": "T-2", "all": True}), *pages])
    shown, *read = documents

    assert all(len(json.dumps(each, ensure_ascii=False)) < 60_000 for each in documents)
    assert check("shown", shown)["cut"]["parts"] == ["body", "comments"]
    assert [reply["body"] for reply in shown["ticket"]["last_exchange"]["replies"]] == [answer]
    assert {(each["page"]["total"], "cut" in each) for each in read} == {(len(pages), False)}
    assert "The end." in "".join(each["page"]["text"] for each in read)


def test_without_the_extra_it_says_what_to_install(fresh, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    result = fresh.run("mcp")

    assert (result.exit_code, result.stdout) == (6, "")
    assert "[mcp]" in result.stderr


def test_a_text_past_the_limit_is_refused(clawban):
    _, [refusal] = converse(clawban.folder, [("ask", {"id": "T-1", "text": "x" * 21_000_000})])

    assert (refusal["code"], "250,000 characters" in refusal["message"]) == ("usage", True)
    assert clawban.ok("show", "T-1")["ticket"]["comments"] == []
