"""The conversation of a collabd session, from its host's transcript."""

from collab_tui.demo.files import json_lines
from collab_tui.model.records import TEXT_SECTION
from tests.support.collabd import make_site
from tests.support.driving import operate


def message(role, *texts):
    return {"type": "message", "role": role, "content": [{"text": text} for text in texts]}


async def test_the_page_shows_it_once_the_host_records_it(project):
    site = make_site(project)
    session = site.session("[协作]-[shop]-api")
    path = site.host / f"projects/shop/{session}.jsonl"
    call = {"type": "function_call", "name": "Bash", "callId": "1", "arguments": '{"command":"ls"}'}
    async with operate(project) as operator:
        await operator.press("s", "enter")
        await operator.sees("There is nothing to show: its host has no transcript of it.")
        json_lines(path, message("user", "<system-reminder>x</system-reminder>", "合并作者"), call)
        await operator.sees("合并作者", "Bash open  ls")
        assert "reminder" not in operator.text
        result = {"type": "function_call_result", "callId": "1", "output": {"text": "ok"}}
        json_lines(path, result, message("assistant", "All **done**"))
        await operator.sees("✓ Bash  ls", "All done")
        json_lines(path, call | {"callId": "2"})
        detail = operator.workspaces[0].detail(("sessions", session), TEXT_SECTION)
        assert detail.text == ("Bash ls", "", "合并作者", "All **done**")
