"""The example backend, through OpenAI's and Anthropic's own clients, against a mock that holds it to their types."""

import json
import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import anthropic.types
import openai.types.chat
import pytest
from conftest import ROOT
from pydantic import ConfigDict, TypeAdapter

BACKEND = ROOT / "examples/backend.py"
EXACT = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
OPENAI = TypeAdapter(list[openai.types.chat.ChatCompletionMessageParam], config=EXACT)
ANTHROPIC = TypeAdapter(list[anthropic.types.MessageParam], config=EXACT)
LINES = "Is the lamp lit?\n/swipe\n/continue\n\nAnd the cellar?\n"


def run(*arguments, **environment):
    environment = {**os.environ, "no_proxy": "127.0.0.1", **environment}
    return subprocess.run([sys.executable, BACKEND, *arguments], input=LINES, capture_output=True, text=True, check=True, env=environment).stdout


@pytest.fixture
def mock():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            text = f"Reply {len(bodies)}."
            answer = json.dumps({"choices": [{"message": {"content": text}}], "content": [{"type": "text", "text": text}]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def assert_anthropic_takes(messages, takes_prefill=False):
    assert ANTHROPIC.validate_python(messages) == messages
    assert all(message["content"].strip() and message["role"] != "system" for message in messages)
    assert messages[0]["role"] == "user"
    assert messages[-1]["role"] == "user" or takes_prefill and not messages[-1]["content"][-1].isspace()


def test_it_keeps_a_conversation_without_a_model():
    shown = run()
    assert (shown.count("user: Is the lamp lit?"), shown.count("floods")) == (5, 1)


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_each_api_gets_what_it_takes(api, mock):
    url, bodies = mock
    shown = run(api, "a-model", **{f"{api.upper()}_BASE_URL": url, f"{api.upper()}_API_KEY": "none"})
    assert shown.splitlines() == ["Reply 1.", "Reply 2.", "Reply 2. Reply 3.", "Reply 4.", "Reply 5."]
    for body in bodies:
        if api == "openai":
            assert OPENAI.validate_python(body["messages"]) == body["messages"]
        else:
            assert_anthropic_takes(body["messages"])
            assert "Mara: Is it always this loud?" in body["system"]


@pytest.mark.parametrize("takes_prefill", [False, True])
def test_names_blank_texts_and_a_prefill_do_not_reach_a_model_that_refuses_them(takes_prefill):
    sent = [{"role": "user", "content": " \n"}, {"role": "assistant", "content": "Hello. ", "name": "Ilse"}]
    with pytest.raises(ValueError, match="name"):
        ANTHROPIC.validate_python(sent)
    _, messages = runpy.run_path(str(BACKEND))["for_anthropic"]({"messages": sent, "assistant_prefill": "Aye, "}, takes_prefill)
    assert_anthropic_takes(messages, takes_prefill)
    assert (messages[-1]["content"] == "Aye,") == takes_prefill
