"""`--acp`: with the real Gemini CLI and a scripted model, and with a scripted agent."""

import json
import shlex
import sys

import pytest

from clawban.app.config.work import Role
from clawban.core.errors import ClawbanError
from clawban.work.agents.base import AgentUnavailableError, Reply
from tests.fakes.agents import acp_agent
from tests.fakes.agents.calls import agent_with, call_in, run_until_heard
from tests.fakes.agents.dialects import Gemini
from tests.fakes.agents.model import Turn, model_or_skip

APPROVED = {"approved": True, "problems": []}
TOOL = {"sessionUpdate": "tool_call", "toolCallId": "t", "title": "A tool"}


def following(*steps, **settings):
    command = [sys.executable, "-I", "-S", acp_agent.__file__, json.dumps(steps)]
    return agent_with("claude", None, acp=command, **settings)


def costs(amount, currency="USD"):
    cost = {"amount": amount, "currency": currency}
    return "update", {"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": cost}


def at(path):
    return {"locations": [{"path": path}]}


def test_gemini_carries_a_ticket_and_its_reviewer_may_not_write(shop, board, tmp_path):
    plan = {"tasks": [{"title": "Use francs", "description": "Do it."}]}
    with model_or_skip(tmp_path / "home", Gemini) as model:
        shop.env |= model.env
        model.expect(
            Turn("plan_creator", f"Here is my plan:\n```json\n{json.dumps(plan)}\n```\nEnjoy!"),
            Turn("developer", {"done": True, "summary": "Done."}, "echo CHF > CURRENCY"),
            Turn("reviewer", APPROVED, writes="REVIEW"),
            Turn("gatekeeper", APPROVED, "touch VERDICT"),
        )
        [work] = shop.ok("work", "next", "--no-pr", "--acp", shlex.join(Gemini.command))["work"]

    assert not model.turns
    assert "+CHF" in model.prompts("reviewer")[0]
    # Had they written, the edit would have been undone, and the role called again.
    assert all("canceled" in Gemini.outputs(request)[0] for request in model.requests[2:])
    assert (shop.commits(), shop.changed_files()) == (["Use francs"], ["CURRENCY"])
    assert (work["phase"], work["spent"]["calls"]) == ("done", 4)


@pytest.mark.parametrize(
    ("role", "tool", "is_allowed"),
    [
        (Role.REVIEWER, {"kind": "read"}, True),
        (Role.REVIEWER, {"kind": "edit", **at("a.py")}, False),
        (Role.REVIEWER, {"kind": "execute"}, False),
        (Role.REVIEWER, {}, False),
        (Role.DEVELOPER, {"kind": "edit", **at("a.py")}, True),
        (Role.DEVELOPER, {"kind": "execute"}, True),
        (Role.DEVELOPER, {"kind": "delete", **at("../a.py")}, False),
        (
            Role.DEVELOPER,
            {"kind": "edit", "content": [{"type": "diff", "path": "/a.py", "newText": ""}]},
            False,
        ),
        (Role.DEVELOPER, {"kind": "switch_mode"}, False),
        (Role.DEVELOPER, {"kind": "fetch"}, False),
    ],
)
def test_what_a_role_is_permitted(tmp_path, role, tool, is_allowed):
    reply = following(("ask", tool), ("tell", "chosen")).run(call_in(tmp_path, role))
    assert reply.result == ("allow_once" if is_allowed else "reject_once")


def test_the_network_lets_the_developer_fetch(tmp_path):
    agent = following(("ask", {"kind": "fetch"}), ("tell", "chosen"), network=True)
    assert agent.run(call_in(tmp_path, Role.DEVELOPER)).result == "allow_once"


def test_a_request_is_judged_with_what_was_told_of_its_tool_before(tmp_path):
    told = "update", TOOL | {"kind": "edit", **at("../a.py")}
    agent = following(told, ("ask", {}), ("tell", "chosen"))
    assert agent.run(call_in(tmp_path, Role.DEVELOPER)).result == "reject_once"


def test_the_result_is_in_the_last_message_and_the_cost_is_told_as_it_grows(tmp_path):
    heard = []
    agent = following(
        *(("say", '{"approved": false}'), costs(0.25), ("update", TOOL)),
        ("update", {"sessionUpdate": "of_a_later_version"}),
        *(("say", '{"appro'), ("say", 'ved": true}'), costs(0.5), costs(70, "JPY")),
    )
    reply = agent.run(call_in(tmp_path, on_cost=heard.append))
    assert reply == Reply({"approved": True}, 0.5, tokens=1)
    assert heard == [0.25, 0.5]


def test_it_gets_a_long_prompt_and_the_sketch(tmp_path):
    image = tmp_path / "sketch.png"
    image.write_bytes(b"\x89PNG")
    call = call_in(tmp_path, image=image, prompt="naïve " * 200_000)
    assert following(("tell", "prompt")).run(call).result == [
        {"type": "text", "text": call.prompt},
        {"type": "image", "data": "iVBORw==", "mimeType": "image/png"},
    ]


def test_a_configured_model_is_chosen_or_refused_aloud(tmp_path):
    agent = following(("tell", "model"))
    assert agent.run(call_in(tmp_path, model="large")).result == "large"
    with pytest.raises(ClawbanError, match=r"`opus`.*No such model"):
        agent.run(call_in(tmp_path, model="opus"))


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        (("die", "Using an API key. Oops."), "Oops. (exit code 1)"),
        (("end", {"result": {"stopReason": "max_tokens"}}), "stopped early: max_tokens"),
        (("end", {"error": {"code": -32603, "message": "No cheese"}}), "No cheese"),
    ],
)
def test_a_failure_tells_the_agent_s_last_words_and_still_costs(tmp_path, step, problem):
    reply = following(costs(0.25), ("say", "The quota test is stuck."), step).run(call_in(tmp_path))

    assert (reply.result, reply.dollars) == (None, 0.25)
    assert problem in reply.problem
    assert "The quota test is stuck." in reply.problem


@pytest.mark.parametrize(("number", "code"), [(-32000, "not_authenticated"), (429, "rate_limited")])
def test_an_outage_is_no_fault_of_the_ticket(tmp_path, number, code):
    with pytest.raises(AgentUnavailableError) as caught:
        following(("end", {"error": {"code": number, "message": "No."}})).run(call_in(tmp_path))
    assert caught.value.code == code


def test_a_silent_agent_is_killed(tmp_path):
    reply = following(("hang", None)).run(call_in(tmp_path, silence_seconds=0.5))
    assert "printed nothing" in reply.problem


def test_a_call_ends_with_all_the_jobs(tmp_path):
    run_until_heard(following(("say", "Working"), ("hang", None)), call_in(tmp_path), "Working")


def test_the_check_sends_no_prompt_and_knows_a_program_that_speaks_no_acp(tmp_path):
    following(("die", "It was prompted.")).check(tmp_path)
    with pytest.raises(ClawbanError, match="Unknown flag") as caught:
        agent_with("claude", None, acp=["sh", "-c", "echo Usage; echo Unknown flag >&2"]).check(
            tmp_path
        )
    assert caught.value.code == "cli_missing"


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "acp", None)
    with pytest.raises(ClawbanError, match="extra `acp`"):
        following()


def test_an_agent_is_stopped_at_its_allowance_and_loses_no_try(shop, board):
    steps = json.dumps([costs(1), costs(2.5), ("hang", None)])
    command = shlex.join([sys.executable, "-I", "-S", acp_agent.__file__, steps])
    shop.flags = ("--acp", command, "--no-pr")
    shop.settings(tries=1, per_run={"dollars": 2}, silence_seconds=6000)

    assert "this run has used its 2 dollars" in shop.stops("next")
    assert board.stage("T-1") == "in-progress"


@pytest.mark.parametrize(("total", "charged"), [(5, 2), (1, 1)], ids=["goes on", "restarts"])
def test_a_resumed_session_is_charged_only_what_is_new(tmp_path, total, charged):
    def uses(number):
        kind, update = costs(number)
        tokens = {"totalTokens": number * 100 + 900, "cachedReadTokens": 900}
        return kind, update | {"cumulativeUsage": tokens}

    call = call_in(tmp_path, keeps_session=True, follow_up="More.", dollars_left=4)
    session = following(uses(3), ("say", "{}")).run(call).session
    reply = following(uses(total), ("tell", "prompt")).run(call._replace(session=session))

    assert reply == Reply([{"type": "text", "text": "More."}], charged, None, charged * 100, "s")
