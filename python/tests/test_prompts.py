"""Whole prompts, from objects that are read once."""

import json
import pickle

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

    response = Engine(token_counter=count).prompt(Preset(FILES / "preset.json"), Chat(history=history), explain=True)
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


def test_a_chat_goes_from_turn_to_turn_and_pickles_on_the_way():
    engine, preset = Engine(), Preset(FILES / "preset.json")
    lore = Lorebook({"entries": [{"key": ["storm"], "content": "It rages.", "sticky": 9}]})
    chat = Chat(card=Card(FILES / "card.json"), user="Mara", greeting=0, lorebooks=["Coast"], named_lorebooks={"Coast": lore})
    chat = chat.replace(settings={"reasoning": {"auto_parse": True}}).replace(settings={"reasoning": {"add_to_prompts": True}})
    for parts, reply in [({"input": "A storm!"}, "Ilse: Aye"), ({"type": "continue"}, "it is."), ({"input": "And?"}, "<think>Hm.</think>Bed.")]:
        chat = pickle.loads(pickle.dumps(chat.replace(**parts)))
        chat = chat.next(engine, preset, engine.prompt(preset, chat), reply)
    assert [message["content"] for message in chat.history[1:]] == ["A storm!", "Aye it is.", "And?", "Bed."]
    assert chat.variables == {"style": "Keep each reply under 80 words."}
    sent = contents(engine.prompt(preset, chat))
    assert sent.count("It rages.") == 1 and "<think>Hm.</think>\nBed." in sent
    assert Chat(chat.to_file()).history[-1] == {"role": "assistant", "content": "Bed.", "name": "Ilse", "extra": {"reasoning": "Hm."}}
    chat = chat.replace(named_lorebooks={"Coast": lore})
    chat = chat.next(engine, preset, engine.prompt(preset, chat), "More.")
    lore.switch("0", False)
    assert "It rages." not in contents(engine.prompt(preset, chat))
    with pytest.raises(Error, match="needs the response"):
        chat.next(engine, preset, {}, "a")


def test_a_group_a_reply_by_itself_and_the_display():
    engine, preset = Engine(), Preset(FILES / "preset.json")
    group = {"members": [Card({"name": "Odo"}), Card({"name": "Pim"})], "speaker": 1}
    bold = RegexScripts({"findRegex": "Hi", "replaceString": "<b>Hi</b>", "placement": [1], "markdownOnly": True})
    chat = Chat(group=group, history=[{"role": "user", "content": "Hi."}], regex_scripts=[bold])
    group["speaker"] = 0
    chat = pickle.loads(pickle.dumps(chat))
    assert engine.reply(preset, chat, "Pim: Ho.\nOdo: No.")["stored_reply"] == {"role": "assistant", "content": "Ho.", "name": "Pim"}
    assert engine.display(preset, chat)["display"] == [{"content": "<b>Hi</b>."}]
    with pytest.raises(Error, match="no member 2"):
        chat.replace(group={**group, "speaker": 2})
