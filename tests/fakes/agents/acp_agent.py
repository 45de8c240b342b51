"""An ACP agent that follows a script: the JSON list in its argument, one step after another."""

import json
import sys
import time

MODEL = {
    "id": "brain",
    "name": "Model",
    "category": "model",
    "type": "select",
    "currentValue": "small",
    "options": [{"value": name, "name": name} for name in ("small", "large")],
}
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(**fields):
    send(method="session/update", params={"sessionId": "s", "update": fields})


def say(text):
    update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def take_turn(steps, seen):
    for kind, value in steps:
        match kind:
            case "say":
                say(value)
            case "update":
                update(**value)
            case "ask":
                tool = {"toolCallId": "t", **value}
                params = {"sessionId": "s", "toolCall": tool, "options": OPTIONS}
                send(id="p", method="session/request_permission", params=params)
                seen["chosen"] = json.loads(input())["result"]["outcome"]["optionId"]
            case "tell":
                say(json.dumps(seen[value]))
            case "hang":
                time.sleep(600)
            case "die":
                sys.exit(value)
            case "end":
                return value
    return {"result": {"stopReason": "end_turn"}}


def answer(method, params, seen):
    match method:
        case "initialize":
            abilities = {"promptCapabilities": {"image": True}, "loadSession": True}
            return {"result": {"protocolVersion": 1, "agentCapabilities": abilities}}
        case "session/new":
            return {"result": {"sessionId": "s", "configOptions": [MODEL]}}
        case "session/load":
            say('{"replayed": true}')
            return {"result": {"configOptions": [MODEL]}}
        case "session/set_config_option":
            if (params["configId"], params["value"]) != ("brain", "large"):
                return {"error": {"code": -32602, "message": "No such model"}}
            seen["model"] = params["value"]
            return {"result": {"configOptions": [MODEL]}}
        case "session/prompt":
            seen["prompt"] = params["prompt"]
            return take_turn(json.loads(sys.argv[1]), seen)


if __name__ == "__main__":
    seen = {}
    for request in map(json.loads, sys.stdin):
        send(id=request["id"], **answer(request["method"], request["params"], seen))
