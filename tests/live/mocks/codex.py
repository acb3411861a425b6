"""OpenAI's Responses API, as far as Codex uses it."""

import json

from tests.live.mocks.ledger import Entry, made_up_tokens
from tests.live.mocks.script import Refuse, Say
from tests.live.mocks.server import MockModel

TITLE = "Mock title"


def _user_text(body):
    """What the user said to this thread, or what its parent did."""
    return json.dumps(
        [
            item
            for item in body["input"]
            if item.get("role") == "user" or item.get("type") == "agent_message"
        ]
    )


def _output_item(step, number):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        return {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    namespace, _, name = step.name.rpartition(".")
    item = {"id": f"fc_{number}", "call_id": f"call_{number}", "name": name}
    if namespace:
        item["namespace"] = namespace
    if isinstance(step.arguments, str):
        return item | {"type": "custom_tool_call", "input": step.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(step.arguments)}


def _usage(entry):
    """This API counts the cache inside the input, and reasoning inside the output."""
    tokens = entry.tokens
    return {
        "input_tokens": entry.context,
        "input_tokens_details": {
            "cached_tokens": tokens["cache_read"],
            "cache_write_tokens": tokens["cache_write"],
        },
        "output_tokens": tokens["output"],
        "output_tokens_details": {"reasoning_tokens": 11},
        "total_tokens": entry.context + tokens["output"],
    }


class MockCodex(MockModel):
    def answer(self, exchange, body):
        number = self.next_number()
        asker = json.loads(exchange.headers["x-codex-turn-metadata"])
        purpose, step = self._choose(asker, body)
        if isinstance(step, Refuse):
            exchange.send_json(step.status, {"error": step.error}, step.headers)
            return

        response = {"id": f"resp_{number}"}
        item = _output_item(step, number)
        exchange.begin(200, "text/event-stream", {})
        exchange.send_event("response.created", response=response)
        if isinstance(step, Say):
            if step.hold:
                step.hold.block()
            exchange.send_event("response.output_item.added", item=item | {"content": []})
            exchange.send_event("response.output_text.delta", delta=step.text)
            if step.midway:
                step.midway.block()
        exchange.send_event("response.output_item.done", item=item)
        entry = Entry(
            session=asker["session_id"],
            purpose=purpose,
            subagent=asker["thread_id"] != asker["session_id"],
            tokens=made_up_tokens(number),
        )
        self.ledger.append(entry)
        exchange.send_event("response.completed", response=response | {"usage": _usage(entry)})

    def _choose(self, asker, body):
        if asker.get("request_kind") == "compaction":
            return "compaction", self.compaction
        if "schema" in body.get("text", {}).get("format", {}):
            return "title", Say(json.dumps({"title": TITLE}))
        return "turn", self.next_step(_user_text(body))
