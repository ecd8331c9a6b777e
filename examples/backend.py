"""A small chat backend: each line that you type becomes the prompt that SillyTavern would send.

    python examples/backend.py                      prints each prompt, and asks no model
    python examples/backend.py openai MODEL         needs the package openai, and OPENAI_API_KEY or OPENAI_BASE_URL
    python examples/backend.py anthropic MODEL      needs the package anthropic, and ANTHROPIC_API_KEY

The lines /swipe and /continue ask for another version of the last reply, and for more of it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hognose

if TYPE_CHECKING:
    from anthropic.types import MessageParam
    from openai.types.chat import ChatCompletionMessageParam

Prompt = dict[str, Any]

# The files are read once, and serve every conversation.
FILES = Path(__file__).parent
ENGINE = hognose.Engine()
PRESET = hognose.Preset(FILES / "preset.json")
SETUP = hognose.Chat(
    card=hognose.Card(FILES / "card.json"),
    lorebooks=[hognose.Lorebook(FILES / "lorebook.json")],
    regex_scripts=[hognose.RegexScripts(FILES / "regex.json")],
    greeting=0,
)


def take_turn(chat: hognose.Chat, line: str, model: Callable[[Prompt], str]) -> hognose.Chat:
    """Gives the next chat. All that a backend has to store of it is `to_file()`."""
    if line == "/swipe":
        chat = chat.replace(type="swipe")
    elif line == "/continue":
        chat = chat.replace(type="continue")
    else:
        chat = chat.replace(input=line)
    prompt = ENGINE.prompt(PRESET, chat)
    return chat.next(ENGINE, PRESET, prompt, model(prompt))


def show(prompt: Prompt) -> str:
    for message in prompt["messages"]:
        print(f"  {message['role']}: {message['content']}")
    return "(A model's reply would be here.)"


def ask_openai(model: str, prompt: Prompt) -> str:
    import openai

    messages: list[ChatCompletionMessageParam] = prompt["messages"]
    return openai.OpenAI().chat.completions.create(model=model, messages=messages).choices[0].message.content or ""


def for_anthropic(prompt: Prompt, takes_prefill: bool) -> tuple[str, list[MessageParam]]:
    """Anthropic takes one system text, and then messages with no name and no blank text, of which the user's is first.

    The user's must be last too, unless the model takes a prefill, which must not end in whitespace.
    """
    system: list[str] = []
    messages: list[MessageParam] = []
    for message in prompt["messages"]:
        text = message["content"].strip()
        if text and message["role"] == "system" and not messages:
            system.append(text)
        elif text and message["role"] == "assistant":
            messages.append({"role": "assistant", "content": text})
        elif text:
            messages.append({"role": "user", "content": text})
    if not messages or messages[0]["role"] != "user":
        messages.insert(0, {"role": "user", "content": "[Start a new chat]"})
    prefill = prompt.get("assistant_prefill", "").rstrip()
    if takes_prefill and prefill:
        messages.append({"role": "assistant", "content": prefill})
    elif not takes_prefill and messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": "[Continue]"})
    return "\n\n".join(system), messages


def ask_anthropic(model: str, prompt: Prompt, takes_prefill: bool = False) -> str:
    import anthropic

    system, messages = for_anthropic(prompt, takes_prefill)
    reply = anthropic.Anthropic().messages.create(model=model, max_tokens=300, system=system or anthropic.omit, messages=messages)
    return "".join(block.text for block in reply.content if block.type == "text")


def main(arguments: list[str]) -> None:
    chat = SETUP.replace(user="Mara")
    model: Callable[[Prompt], str] = show
    if len(arguments) == 2 and arguments[0] == "openai":
        model = partial(ask_openai, arguments[1])
    elif len(arguments) == 2 and arguments[0] == "anthropic":
        # This moves each name into its text, so that the examples still say who speaks.
        chat = chat.replace(settings={"custom_prompt_post_processing": "strict"})
        model = partial(ask_anthropic, arguments[1])
    elif arguments:
        sys.exit(__doc__)
    for line in sys.stdin:
        chat = take_turn(chat, line.strip(), model)
        print(chat.history[-1]["content"])


if __name__ == "__main__":
    main(sys.argv[1:])
