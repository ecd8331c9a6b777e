"""No work is lost in the playground: its history, its storage, and other tabs."""

import json

from conftest import ROOT
from playwright.sync_api import expect
from test_playground_fixtures import EVERY_KIND, button, downloaded, file, open_files, preset, sent

pytest_plugins = ["test_playground_fixtures"]

WRITE_DATABASE = """([version, stores]) => new Promise((resolve, reject) => {
  const request = indexedDB.open("hognose", version);
  request.onupgradeneeded = () => {
    for (const [name, records] of Object.entries(stores)) {
      const store = request.result.createObjectStore(name);
      for (const { key, value } of records) store.put(value, key);
    }
  };
  request.onsuccess = () => resolve(request.result.close());
  request.onerror = () => reject(request.error);
})"""
READ_DATABASE = """() => new Promise((resolve) => {
  indexedDB.open("hognose").onsuccess = ({ target: { result: database } }) => {
    const names = [...database.objectStoreNames];
    const transaction = database.transaction(names);
    const asked = names.map((name) => [name, transaction.objectStore(name).getAllKeys(), transaction.objectStore(name).getAll()]);
    const records = ([name, keys, values]) => [name, keys.result.map((key, at) => ({ key, value: values.result[at] }))];
    transaction.oncomplete = () => resolve([database.version, Object.fromEntries(asked.map(records))]);
  };
})"""
# What each version of the page stored. Users have such data, so a later version gets a new sample beside these.
VERSION_1 = {"members": json.loads((ROOT / "python/tests/playground_storage_v1.json").read_text())}
VERSION_2 = json.loads((ROOT / "python/tests/playground_storage_v2.json").read_text())


def test_a_double_click_takes_away_one_thing_and_one_undo_brings_it_back(page):
    files = page.locator("#files li")
    open_files(page, *EVERY_KIND)
    for name, left in [("Empty the workspace", 0), ("Remove preset.json", 4)]:
        button(page, name).dblclick()
        expect(files).to_have_count(left)
        button(page, "Undo").click()
        expect(files).to_have_count(5)


def test_every_change_is_undone_and_redone_across_reloads(page):
    open_files(page, preset({"Rule": "First."}))
    page.fill("#text-0", "Edited.")
    open_files(page, {**preset({"Rule": "Other."}), "name": "other.json"})
    open_files(page, file("card.json", {"name": "Odo", "description": "Gruff.", "first_mes": ""}))
    page.set_input_files("#file", file("half.json", b'{"prompts": ['))
    expect(page.locator("#notice")).to_contain_text("was not opened")
    states = [["First."], ["Edited."], ["Other."], ["Other.", "Gruff."]]
    for name, wanted in [("Undo", states[2::-1]), ("Redo", states[1:])]:
        for texts in wanted:
            page.reload()
            button(page, name).click()
            expect(sent(page)).to_have_text(texts)


def test_the_keys_undo_typing_in_a_prompt_that_was_left_meanwhile(page):
    open_files(page, preset({"Ash": "Grey.", "Birch": "White."}))
    page.focus("#text-0")
    page.keyboard.press("End")
    page.keyboard.type(" Pale.")
    page.keyboard.press("Control+A")
    page.keyboard.press("Delete")
    button(page, "Birch", "#items").click()
    for key, text in [("Control+Z", "Grey. Pale."), ("Control+Shift+Z", ""), ("Control+Z", "Grey. Pale.")]:
        page.keyboard.press(key)
        expect(page.get_by_label("Text of Ash")).to_have_value(text)


def test_reload_back_and_forward_bring_back_the_work(page):
    def expect_own_work():
        expect(sent(page)).to_have_text(["Hello, Mara."])
        expect(page.locator("#text-0")).to_have_value("Hello, {{user}}.")

    open_files(page, preset({"First": "One.", "Second": "Two."}))
    page.get_by_label("Switch First").uncheck()
    button(page, "Second").click()
    page.fill("#user", "Mara")
    page.fill("#text-0", "Hello, {{user}}.")
    page.reload()
    expect_own_work()

    page.select_option("#workspace", "snippet")
    page.fill("#source", "6 * 7")
    page.go_back()
    expect_own_work()
    page.go_forward()
    expect(page.locator("#output")).to_have_text("42")

    page.goto(page.url.split("#")[0] + "api/health")
    page.go_back()
    expect(page.locator("#output")).to_have_text("42")
    button(page, "Reset the example").click()
    expect(page.locator("#output")).to_have_text("Mara is at 22%")
    page.go_back()
    expect_own_work()


def test_another_tab_follows_the_work_and_another_browser_sees_none(page, chromium):
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(other_tab.locator("#messages")).to_be_visible()
    open_files(page, preset({"Rule": "Private."}))
    expect(sent(other_tab)).to_have_text(["Private."])
    with chromium.new_page() as stranger:
        stranger.goto(page.url)
        expect(sent(stranger)).to_have_text(["[Start a new Chat]"])


def test_typing_loses_nothing_to_another_tab_with_the_same_large_preset(page):
    open_files(page, preset({"Short": "", "Other": "Kept."}, unused="x" * 1_700_000))
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    page.focus("#text-0")
    for word in ["one ", "two ", "three ", "four"]:
        button(other_tab, "Other" if len(word) % 2 else "Short", "#items").dispatch_event("click")
        page.keyboard.type(word, delay=10)
    button(other_tab, "Other", "#items").click()
    expect(sent(other_tab)).to_have_text(["one two three four", "Kept."])
    expect(page.get_by_label("Text of Short")).to_have_value("one two three four")
    expect(other_tab.get_by_label("Text of Other")).to_have_value("Kept.")


def test_a_tab_that_has_not_heard_of_anothers_change_keeps_both(page):
    open_files(page, preset({"Rule": "Old."}))
    deaf = page.context.new_page()
    deaf.add_init_script("BroadcastChannel.prototype.addEventListener = () => {}")
    deaf.goto(page.url)
    expect(sent(deaf)).to_have_text(["Old."])
    page.fill("#text-0", "From the first.")
    page.reload()
    expect(sent(page)).to_have_text(["From the first."])
    deaf.fill("#text-0", "From the second.")
    expect(deaf.locator("#notice")).to_contain_text("Another tab")
    expect(sent(page)).to_have_text(["From the second."])
    button(deaf, "Undo").click()
    expect(sent(page)).to_have_text(["From the first."])


def open_on(tab, url, version, stores):
    tab.goto(f"{url}/api/health")
    tab.evaluate(WRITE_DATABASE, [version, stores])
    tab.goto(url)


def test_it_opens_what_version_1_stored_and_keeps_all_of_it(serve, tab):
    open_on(tab, serve().url, 1, VERSION_1)
    chat = ["[Start a new Chat]", "Come in.", "Is the lamp lit?", "It is night."]
    expect(sent(tab)).to_have_text(["Ilse greets Mara, who has 42 HP.", "A sailor.", "The lamp burns oil.", *chat])
    expect(tab.locator("#editor-title")).to_contain_text("The lamp")
    assert tab.evaluate(READ_DATABASE) == [2, {**VERSION_1, "history": []}]
    tab.get_by_text("Settings", exact=True).click()
    expect(tab.get_by_label("Its depth")).to_have_value("0")
    tab.select_option("#workspace", "snippet")
    expect(tab.locator("#output")).to_have_text("84")


def test_settings_that_version_1_held_half_typed_can_be_mended(serve, tab):
    open_on(tab, serve().url, 1, {"members": [{"key": ["own", "settings"], "value": '{"budget": fal'}]})
    button(tab, "Settings", "#problems").click()
    tab.fill("#typed-settings", '{"budget": false}')
    expect(tab.get_by_label("Fit the token budget")).not_to_be_checked()


def test_it_opens_what_version_2_stored_with_its_history(serve, tab):
    open_on(tab, serve().url, 2, VERSION_2)
    expect(sent(tab)).to_have_text(["A pilot.", "[Start a new Chat]", "Mood?"])
    assert downloaded(tab, "odo.png").startswith(b"\x89PNG")
    for name, first in [("Redo", "A pilot!"), ("Undo", "A pilot."), ("Undo", "A ferryman."), ("Undo", "[Start a new Chat]")]:
        button(tab, name).click()
        expect(sent(tab).first).to_have_text(first)


def test_what_a_later_version_stored_is_left_alone(serve, tab):
    open_on(tab, serve().url, 3, VERSION_1)
    expect(tab.locator("#notice")).to_contain_text("Your work is not saved in this browser")
    tab.fill("#input", "It still works.")
    expect(sent(tab).last).to_have_text("It still works.")
    assert tab.evaluate(READ_DATABASE) == [3, VERSION_1]
