"""The playground's workspace: opening, editing and downloading files, and finding them again later."""

import base64
import json
import struct
import zlib

from conftest import ROOT
from playwright.sync_api import expect
from test_playground_fixtures import EVERY_KIND, EXAMPLES, button, downloaded, file, open_files, preset, sent

pytest_plugins = ["test_playground_fixtures"]

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
WRITE_DATABASE = """([version, records]) => new Promise((resolve, reject) => {
  const request = indexedDB.open("hognose", version);
  request.onupgradeneeded = () => {
    const store = request.result.createObjectStore("members");
    for (const { key, value } of records) store.put(value, key);
  };
  request.onsuccess = () => resolve(request.result.close());
  request.onerror = () => reject(request.error);
})"""
READ_DATABASE = """() => new Promise((resolve) => {
  indexedDB.open("hognose").onsuccess = ({ target: { result: database } }) => {
    const store = database.transaction("members").objectStore("members");
    const [keys, values] = [store.getAllKeys(), store.getAll()];
    values.onsuccess = () => resolve([database.version, keys.result.map((key, at) => ({ key, value: values.result[at] }))]);
  };
})"""
# What version 1 of the page stored. Users have such data, so a later version gets a new sample beside this one.
STORED = json.loads((ROOT / "python/tests/playground_storage_v1.json").read_text())


def png_card(card):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    return b"\x89PNG\r\n\x1a\n" + chunk(b"tEXt", b"chara\0" + base64.b64encode(json.dumps(card).encode())) + chunk(b"IEND", b"")


def test_each_file_is_replaced_or_removed_alone(page):
    messages, files = page.locator("#messages"), page.locator("#files li > span")
    page.fill("#user", "Mara")
    page.fill("#input", "Is the lamp lit?")
    open_files(page, *EVERY_KIND)
    page.fill("#text-0", "Be {{char}} for {{user}}.")
    expect(sent(page).first).to_have_text("Be Ilse for Mara.")

    open_files(page, file("odo.png", png_card({"name": "Odo", "description": "A ferryman."})))
    page.evaluate(DROP, ["more.json", json.dumps({"entries": {"0": {"key": ["lit"], "content": "Matches are scarce.", "position": 4}}})])
    lorebooks = ["Lorebook: lorebook.json", "Lorebook: more.json"]
    expect(files).to_have_text(["Preset: preset.json", "Card: odo.png", *lorebooks, "Scripts: regex.json", "Chat: chat.jsonl"])
    expect(sent(page).first).to_have_text("Be Odo for Mara.")
    assert json.loads(downloaded(page, "odo.png"))["description"] == "A ferryman."

    open_files(page, file("more.json", {"entries": {"0": {"key": ["lit"], "content": "Matches are damp.", "position": 4}}}))
    expect(messages).to_contain_text("Matches are damp.")
    expect(messages).not_to_contain_text("scarce")

    expect(messages).not_to_contain_text("She is testing me.")
    button(page, "Remove regex.json").click()
    expect(messages).to_contain_text("She is testing me.")
    texts = {"lorebook.json": "whale oil", "more.json": "damp", "chat.jsonl": "Alone enough.", "odo.png": "A ferryman.", "preset.json": "for Mara."}
    for name, text in texts.items():
        expect(messages).to_contain_text(text)
        button(page, f"Remove {name}").click()
        expect(messages).not_to_contain_text(text)
    expect(sent(page).last).to_have_text("Is the lamp lit?")
    button(page, "Undo").click()
    expect(files).to_have_text(["Preset: preset.json"])
    expect(page.locator("#text-0")).to_have_value("Be {{char}} for {{user}}.")


def test_variables_open_as_variables_though_they_hold_macros(page):
    open_files(page, preset({"Turn": "Turn {{.turn}}."}))
    open_files(page, EXAMPLES / "variables.json")
    expect(page.locator("#notice")).to_contain_text("as the variables")
    # Three of the variables stand for the card's fields, which are sent too, as data.
    described = ["{{char}} keeps the harbour ledger, and has known {{user}} for years.", "dry, patient, exact", "{{user}} arrives late at the customs house."]
    expect(sent(page)).to_have_text(["Turn 2.", *described])


def test_a_file_that_cannot_be_read_says_why_and_changes_nothing(page):
    whole = preset({"Rule": "Be brief, {{user}}."})
    open_files(page, file("mine.json", whole["buffer"].decode().encode("utf-16")))
    page.set_input_files("#file", file("half.json", whole["buffer"][:-20]))
    expect(page.locator("#notice")).to_contain_text("half.json was not opened: not valid JSON: it is cut short")
    expect(page.locator("#files li > span")).to_have_text(["Preset: mine.json"])
    expect(sent(page)).to_have_text(["Be brief, User."])


def test_a_download_differs_only_in_what_was_edited(page):
    original = (
        b'{\r\n\t"temperature": 1.0, "seed": 12345678901234567890, "2": "\\u00e9\\/", "1": {"content": "]}\\\\"},\r\n\t"prompts": [\r\n'
        b'\t\t{"identifier": "a", "name": "A", "role": "system", "system_prompt": false, "content": "one\\ntwo", "unknown": [1e3]},\r\n'
        b'\t\t{"identifier": "b", "name": "B", "role": "system", "system_prompt": false, "content": "kept\\r\\nas is"}\r\n\t],\r\n'
        b'\t"prompt_order": [{"character_id": 100000, "order": [{"identifier": "b", "enabled": true}]},\r\n'
        b'\t\t{"character_id": 100001, "order": [{"identifier": "a", "enabled": true}, {"identifier":"b","enabled":true}]}]\r\n}\r\n'
    )
    open_files(page, file("mine.json", original))
    expect(page.locator("#text-0")).to_have_value("one\ntwo")
    assert downloaded(page, "mine.json") == original

    page.fill("#text-0", 'Say "é"\n\\ 🙂')
    page.select_option("#role", "user")
    page.get_by_label("Switch B").uncheck()
    button(page, "Move down").click()
    expect(sent(page)).to_have_text(['Say "é"\n\\ 🙂'])
    expected = original
    for old, new in [
        (r'"system", "system_prompt": false, "content": "one\ntwo"', r'"user", "system_prompt": false, "content": "Say \"é\"\n\\ 🙂"'),
        ('{"identifier": "a", "enabled": true}, {"identifier":"b","enabled":true}', '{"identifier":"b","enabled":false}, {"identifier": "a", "enabled": true}'),
    ]:
        expected = expected.replace(old.encode(), new.encode())
    assert downloaded(page, "mine.json") == expected

    page.fill("#depth", "2")
    edited = json.loads(expected)
    edited["prompts"][0] |= {"injection_position": 1, "injection_depth": 2}
    assert json.loads(downloaded(page, "mine.json")) == edited


def test_cards_lore_scripts_and_chats_are_edited_and_downloaded_too(page):
    open_files(page, *EVERY_KIND)
    for path, search, old in [(EVERY_KIND[1], "watchful", "dry, watchful and fair"), (EVERY_KIND[4], "live here", "Do you live here alone?")]:
        page.fill("#search", search)
        page.locator("#items button").click()
        page.fill("#text-0", f"New in {path.name}")
        expect(page.locator("#messages")).to_contain_text(f"New in {path.name}")
        assert downloaded(page, path.name).decode() == path.read_text().replace(old, f"New in {path.name}")
    for path, name, member in [(EVERY_KIND[2], "The cellar", '"disable":true'), (EVERY_KIND[3], "Hide thinking", '"disabled":true')]:
        page.fill("#search", name)
        page.get_by_label(f"Switch {name}").uncheck()
        assert member in downloaded(page, path.name).decode()
    expect(page.locator("#messages")).to_contain_text("She is testing me.")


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


def test_it_opens_what_version_1_stored_and_stores_the_same(serve, tab):
    url = serve().url
    tab.goto(f"{url}/api/health")
    tab.evaluate(WRITE_DATABASE, [1, STORED])
    tab.goto(url)
    chat = ["[Start a new Chat]", "Come in.", "Is the lamp lit?", "It is night."]
    expect(sent(tab)).to_have_text(["Ilse greets Mara, who has 42 HP.", "A sailor.", "The lamp burns oil.", *chat])
    expect(tab.locator("#editor-title")).to_contain_text("The lamp")
    tab.select_option("#workspace", "snippet")
    expect(tab.locator("#output")).to_have_text("84")

    tab.fill("#source", "vars['hp'] * 3")
    expect(tab.locator("#output")).to_have_text("126")
    expected = [{**record, "value": "vars['hp'] * 3"} if record["key"] == ["snippet", "code"] else record for record in STORED]
    assert tab.evaluate(READ_DATABASE) == [1, expected]


def test_what_a_later_version_stored_is_left_alone(serve, tab):
    url = serve().url
    tab.goto(f"{url}/api/health")
    tab.evaluate(WRITE_DATABASE, [2, STORED])
    tab.goto(url)
    expect(tab.locator("#notice")).to_contain_text("Your work is not saved in this browser")
    tab.fill("#input", "It still works.")
    expect(sent(tab).last).to_have_text("It still works.")
    assert tab.evaluate(READ_DATABASE) == [2, STORED]
