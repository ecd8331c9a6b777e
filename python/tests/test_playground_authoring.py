"""Writing a preset, a card, lore and scripts in the playground."""

import json

from playwright.sync_api import expect
from test_playground_fixtures import button, downloaded, file, open_files, preset, sent

from hognose import Engine

pytest_plugins = ["test_playground_fixtures"]


def saved(page, name):
    return json.loads(downloaded(page, name))


def test_a_whole_set_of_files_is_written_from_nothing(page):
    for word in ["card", "lorebook", "script", "preset"]:
        button(page, f"Start a {word}").click()
    button(page, "Add a prompt").click()
    page.keyboard.type("Be brief.")
    page.select_option("#group", "The card’s texts")
    button(page, "description", "#items").click()
    page.fill("#text-0", "A ferryman.")
    button(page, "Add a greeting").click()
    page.keyboard.type("Ho.")
    page.select_option("#group", "The card’s lore")
    button(page, "Add an entry").click()
    page.keyboard.type("Tides turn.")
    page.get_by_label("Always active").check()
    page.select_option("#group", "The preset’s scripts")
    button(page, "Add a script").click()
    page.keyboard.type("Ahoy")
    page.get_by_label("Pattern", exact=True).fill("Ho")
    page.select_option("#greeting", "1")
    texts = ["You are New character, in a story that you write with User.", "Be brief.", "Tides turn.", "A ferryman.", "[Start a new Chat]", "Ahoy."]
    expect(sent(page)).to_have_text(texts)

    files = {word: saved(page, f"new-{word}.json") for word in ["preset", "card", "lorebook", "script"]}
    request = {"preset": files["preset"], "card": files["card"], "lorebooks": [files["lorebook"]], "regex_scripts": [files["script"]], "greeting": 1}
    assert [message["content"] for message in Engine().handle(request)["messages"]] == texts
    assert [Engine().check(json.dumps(files[word])) for word in ["preset", "card", "lorebook"]] == [[], [], []]
    assert files["card"]["description"] == "A ferryman." and files["card"]["data"]["character_book"]["extensions"] == {}
    assert {"uid": 0, "order": 100, "position": 0, "probability": 100, "scanDepth": None}.items() <= files["lorebook"]["entries"]["0"].items()
    assert {"system_prompt": False, "injection_depth": 4, "injection_order": 100}.items() <= files["preset"]["prompts"][-1].items()


def test_prompts_are_copied_listed_and_deleted_and_the_rest_stays_as_it_was(page):
    whole = json.loads(preset({"Ash": "Grey.", "Birch": "White."})["buffer"])
    whole["prompts"].append({"identifier": "Spare", "name": "Spare", "content": "Unused.", "system_prompt": False, "big": 12345678901234567890})
    original = json.dumps(whole, indent=2).encode()
    open_files(page, file("mine.json", original))
    button(page, "Copy").click()
    expect(sent(page)).to_have_text(["Grey.", "Grey.", "White."])
    expect(page.locator("#editor-title")).to_contain_text("Ash (copy)")
    button(page, "Delete").dblclick()
    assert downloaded(page, "mine.json") == original

    page.select_option("#group", "Prompts outside the order")
    button(page, "Spare", "#items").click()
    expect(page.locator("#whereabouts")).to_have_text("Not sent: it is not in the order.")
    button(page, "Add to the order").click()
    page.get_by_label("Switch Spare").check()
    expect(sent(page)).to_have_text(["Grey.", "White.", "Unused."])
    button(page, "Take out of the order").click()
    assert downloaded(page, "mine.json") == original


def test_entries_and_scripts_of_each_form_are_copied_and_deleted(page):
    books = {
        "own.json": {"entries": {"7": {"uid": 7, "key": ["lamp"], "content": "Oil.", "position": 0}}},
        "novel.json": {"lorebookVersion": 5, "entries": [{"keys": ["lamp"], "text": "Oil.", "enabled": True}]},
        "risu.json": {"type": "risu", "data": [{"key": "lamp", "content": "Oil."}]},
    }
    page.fill("#input", "A lamp.")
    for name, book in books.items():
        open_files(page, file(name, book))
        button(page, "Copy").click()
        page.fill("#text-0", "Wick.")
        expect(sent(page).first).to_have_text("Wick.\nOil.")
        button(page, "Delete").click()
        assert saved(page, name) == book
        button(page, f"Remove {name}").click()
    open_files(page, file("one.json", {"id": "a", "findRegex": "lamp", "replaceString": "lamp!", "placement": [1], "promptOnly": True}))
    button(page, "Copy").click()
    expect(sent(page).last).to_have_text("A lamp!!.")
    assert len({script["id"] for script in saved(page, "one.json")}) == 2


def test_fields_change_the_prompt_and_no_stray_value_is_saved(page):
    entry = {"uid": 0, "comment": "Lamp", "key": ["lamp"], "content": "Oil.", "position": 0}
    open_files(page, preset({"Rule": "Be brief.", "chatHistory": {"marker": True}}), file("lore.json", {"entries": {"0": entry}}))
    page.fill("#input", "A wick.")
    page.locator("#depth").press_sequentially("1.5")
    expect(page.locator("#depth")).to_have_attribute("aria-invalid", "true")
    assert saved(page, "mine.json")["prompts"][0]["injection_depth"] == 1
    expect(page.locator("#depth")).to_have_value("1")

    page.select_option("#group", "Lore: lore.json")
    button(page, "Lamp", "#items").click()
    page.focus("#text-1")
    page.keyboard.press("End")
    page.keyboard.type("\n\nwick\n")
    expect(page.locator("#text-1")).to_have_value("lamp\n\nwick\n")
    page.get_by_label("Position").select_option(label="By depth")
    page.locator("#editing").get_by_label("Depth", exact=True).fill("0")
    page.get_by_text("More fields").click()
    page.get_by_label("Chance in 100").fill("250")
    page.get_by_label("Sticky").fill("3")
    page.get_by_label("normal", exact=True).check()
    expect(sent(page)).to_have_text(["[Start a new Chat]", "Be brief.", "A wick.", "Oil."])
    assert saved(page, "lore.json")["entries"]["0"] == {**entry, "key": ["lamp", "wick"], "position": 4, "depth": 0, "sticky": 3, "triggers": ["normal"]}


def test_two_scripts_with_one_id_are_two(page):
    scripts = [{"id": "a", "scriptName": name, "findRegex": "$", "replaceString": name, "placement": [1], "promptOnly": True} for name in "XY"]
    page.fill("#input", "-")
    open_files(page, file("both.json", scripts))
    page.locator("#reasons summary", has_text="Regex scripts").click()
    button(page, "Script: Y", "#scripts").click()
    expect(page.locator("#text-0")).to_have_value("Y")
    page.get_by_label("Switch X").uncheck()
    expect(sent(page).last).to_have_text("-Y")
