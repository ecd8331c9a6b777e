"""A small chat backend: each line that you type becomes the prompt that SillyTavern would send.

    python examples/backend.py                                      prints each prompt, and asks no model
    python examples/backend.py http://localhost:8080/v1 MODEL       asks a server that speaks OpenAI's chat API
"""

import json
import os
import sys
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hognose

Messages = list[dict[str, Any]]

# The files are read once, and serve every conversation.
FILES = Path(__file__).parent
ENGINE = hognose.Engine()
PRESET = hognose.Preset(FILES / "preset.json")
SETUP = hognose.Chat(
    card=hognose.Card(FILES / "card.json"),
    lorebooks=[hognose.Lorebook(FILES / "lorebook.json")],
    regex_scripts=[hognose.RegexScripts(FILES / "regex.json")],
    greeting=0,
    settings={"budget": True},
)


class Conversation:
    """All that a backend has to store for one chat is `history` and `variables`."""

    def __init__(self, user: str, model: Callable[[Messages], str]) -> None:
        self.user, self.model = user, model
        self.history: Messages = []
        self.variables: dict[str, Any] = {}

    def say(self, text: str) -> str:
        prompt = ENGINE.prompt(PRESET, SETUP.replace(user=self.user, history=self.history, input=text), self.variables)
        messages = prompt["messages"]
        if prefill := prompt.get("assistant_prefill", "").rstrip():
            messages.append({"role": "assistant", "content": prefill})
        reply = self.model(messages)
        self.history += [{"role": "user", "content": prompt.get("stored_input", text)}, {"role": "assistant", "content": reply}]
        self.variables = prompt["variables"]["final"]
        return reply


def show(messages: Messages) -> str:
    for message in messages:
        print(f"  {message['role']}: {message['content']}")
    return "(A model's reply would be here.)"


def ask(url: str, model: str, messages: Messages) -> str:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('API_KEY', '')}"}
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps({"model": model, "messages": messages}).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


if __name__ == "__main__":
    conversation = Conversation("Mara", partial(ask, *sys.argv[1:3]) if len(sys.argv) == 3 else show)
    for line in sys.stdin:
        print(conversation.say(line.strip()))
