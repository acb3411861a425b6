"""Anthropic's Messages API, as far as Claude Code uses it."""

import json

from tests.live.mocks.ledger import Entry, made_up_tokens
from tests.live.mocks.script import Call, Refuse, Say
from tests.live.mocks.server import MockModel

LABEL = "Mock label"
_JOB_VERDICT = {"state": "done", "detail": "over", "tempo": "idle", "output": {"result": "over"}}


def _user_texts(body):
    for message in body["messages"]:
        if message["role"] == "user":
            content = message["content"]
            blocks = [{"text": content}] if isinstance(content, str) else content
            yield " ".join(block.get("text", "") for block in blocks)


def _usage(tokens):
    return {
        "input_tokens": tokens["input"],
        "output_tokens": tokens["output"],
        "cache_read_input_tokens": tokens["cache_read"],
        "cache_creation_input_tokens": tokens["cache_write"],
        "cache_creation": {
            "ephemeral_5m_input_tokens": tokens["cache_write"],
            "ephemeral_1h_input_tokens": 0,
        },
    }


class MockClaude(MockModel):
    def answer(self, exchange, body):
        number = self.next_number()
        headers = {"request-id": f"req_{number:020}"}
        purpose, step = self._choose(body)
        if isinstance(step, Refuse):
            document = {"type": "error", "error": step.error}
            exchange.send_json(step.status, document, headers | step.headers)
            return
        if isinstance(step, Say) and step.hold:
            step.hold.block()

        tokens = made_up_tokens(number)
        entry = Entry(
            session=exchange.headers["x-claude-code-session-id"],
            purpose=purpose,
            subagent="x-claude-code-agent-id" in exchange.headers,
            tokens=tokens,
        )
        message = {
            "id": f"msg_{number:020}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
        }
        self.ledger.append(entry)
        if body.get("stream"):
            exchange.begin(200, "text/event-stream", headers)
            self._stream(exchange, message, step, entry)
        else:
            content = [{"type": "text", "text": step.text}]
            message |= {"content": content, "stop_reason": "end_turn", "usage": _usage(tokens)}
            exchange.send_json(200, message, headers)

    def _choose(self, body):
        texts = list(_user_texts(body))
        if "<summary>" in texts[-1] and "TEXT ONLY" in texts[-1]:
            return "compaction", Say(f"<summary>{Say.text}</summary>", hold=self.compaction.hold)
        if not body.get("tools"):
            if "Current state:" in texts[-1]:
                return "job verdict", Say(json.dumps(_JOB_VERDICT))
            return "title", Say(json.dumps({"title": LABEL}))
        return "turn", self.next_step(" ".join(texts))

    def _stream(self, exchange, message, step, entry):
        # The API gives the true count of output only at the end. A cut stream has reported 1.
        final = entry.tokens
        entry.tokens = final | {"output": 1}
        exchange.send_event(
            "message_start", message=message | {"content": [], "usage": _usage(entry.tokens)}
        )
        if isinstance(step, Call):
            call_id = message["id"].replace("msg", "toolu")
            block = {"type": "tool_use", "id": call_id, "name": step.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        exchange.send_event("content_block_start", index=0, content_block=block)
        exchange.send_event("content_block_delta", index=0, delta=delta)
        if isinstance(step, Say) and step.midway:
            step.midway.block()
        exchange.send_event("content_block_stop", index=0)
        entry.tokens = final
        exchange.send_event(
            "message_delta",
            delta={"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn"},
            usage={"output_tokens": final["output"]},
        )
        exchange.send_event("message_stop")
