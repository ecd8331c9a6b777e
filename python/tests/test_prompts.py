"""Whole prompts, from objects that are read once."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT

from hognose import Card, Chat, Engine, Error, Lorebook, Preset, RegexScripts

FILES = ROOT / "examples"


def contents(response):
    return "\n".join(message["content"] for message in response["messages"])


def test_files_are_read_once_switched_and_rendered_many_times():
    engine, preset, lorebook = Engine(), Preset(FILES / "preset.json"), Lorebook(str(FILES / "lorebook.json"))
    card, scripts = Card((FILES / "card.json").read_bytes()), RegexScripts(json.loads((FILES / "regex.json").read_text()))
    chat = Chat(FILES / "chat.jsonl", card=card, user="Mara", lorebooks=[lorebook], regex_scripts=[scripts], input="Is the lamp lit?")
    first = engine.prompt(preset, chat, {"night": 2})
    assert "nine days late" in contents(first) and "testing me" not in contents(first) and "80 words" in contents(first)
    assert first["variables"] == {"initial": {"night": 2}, "final": {"night": 2, "style": "Keep each reply under 80 words."}}

    untouched = preset.copy()
    preset.switch("Style: lush", True)
    lorebook.switch("The supply boat", False)
    scripts.switch("Hide thinking", False)
    second = contents(engine.prompt(preset, chat))
    assert "nine days late" not in second and "testing me" in second and "Take your time" in second
    assert ("lush", "Style: lush", False) in untouched.prompts() and lorebook.entries()[1] == ("1", "The supply boat", False)
    assert "floods" in contents(engine.prompt(preset, chat.replace(input="And the cellar?")))
    assert (card.name, len(card.greetings), card.lorebook, card.regex_scripts.scripts()) == ("Ilse", 2, None, [])


def test_the_hosts_counter_decides_what_fits():
    counted, history = [], [{"role": "user", "content": word} for word in ["one", "heavy", "three"]]

    def count(text):
        counted.append(text)
        return 10_000 if text == "heavy" else 1

    response = Engine(token_counter=count).prompt(Preset(FILES / "preset.json"), Chat(history=history, settings={"budget": True}), explain=True)
    assert [message["content"] for message in response["messages"] if message["role"] == "user"] == ["three"]
    assert [item["name"] for item in response["explanation"]["left_out"] if item["kind"] == "history"] == ["history[0]", "history[1]"]
    assert "one" not in counted
    with pytest.raises(Error, match="ZeroDivisionError"):
        Engine(token_counter=lambda text: 1 // 0).prompt(Preset(FILES / "preset.json"), explain=True)


def test_mistakes_are_named():
    with pytest.raises(Error, match="not a lorebook: it is a character card"):
        Lorebook(FILES / "card.json")
    with pytest.raises(FileNotFoundError):
        Preset(FILES / "missing.json")
    with pytest.raises(TypeError, match="lorebook: a chat has no such part"):
        Chat(lorebook=[])
    with pytest.raises(Error, match="no setting 'budgt'"):
        Chat(settings={"budgt": True})


def test_the_example_backend_keeps_a_conversation():
    done = subprocess.run([sys.executable, FILES / "backend.py"], input="Is the lamp lit?\nAnd the cellar?\n", capture_output=True, text=True, check=True)
    assert (done.stdout.count("user: Is the lamp lit?"), done.stdout.count("whale oil"), done.stdout.count("floods")) == (2, 1, 1)
