"""The playground's workspace: opening, editing and downloading files, and finding them again later."""

import base64
import io
import json
import struct
import zipfile
import zlib

import PIL.Image
import pytest
from playwright.sync_api import expect
from test_playground_fixtures import EVERY_KIND, EXAMPLES, button, downloaded, file, open_files, preset, sent

from hognose import Card

pytest_plugins = ["test_playground_fixtures"]

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def png_card(card):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    PIL.Image.new("RGB", (3, 2), "teal").save(picture := io.BytesIO(), "PNG")
    text = base64.b64encode(json.dumps(card).encode())
    texts = chunk(b"tEXt", b"chara\0" + text) + chunk(b"zTXt", b"ccv3\0\0" + zlib.compress(text))
    return picture.getvalue()[:-12] + texts + chunk(b"IEND", b"")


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
    assert Card(downloaded(page, "odo.png")).name == "Odo"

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
    page.set_input_files("#file", EXAMPLES / "variables.json")
    button(page, "Open variables.json as the variables").click()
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


V2_CARD = {"spec": "chara_card_v2", "name": "Odo", "description": "Old.", "data": {"name": "Odo", "description": "Old."}}


def test_an_edited_png_card_keeps_its_picture_and_both_copies_of_a_text(page):
    open_files(page, file("odo.png", png_card(V2_CARD)))
    page.fill("#text-0", "Neu, schön 🙂")
    expect(sent(page).first).to_have_text("Neu, schön 🙂")
    page.reload()
    saved = downloaded(page, "odo.png")
    PIL.Image.open(io.BytesIO(saved)).verify()
    picture = PIL.Image.open(io.BytesIO(saved))
    assert (picture.size, picture.getpixel((0, 0))) == ((3, 2), (0, 128, 128))
    for keyword in ["chara", "ccv3"]:
        card = json.loads(base64.b64decode(picture.text[keyword]))
        assert card["description"] == card["data"]["description"] == "Neu, schön 🙂"


def test_an_edited_archive_keeps_its_other_files(page):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in [("a.txt", "First."), ("card.json", json.dumps(V2_CARD)), ("assets/z.txt", "Last.")]:
            archive.writestr(name, text)
    open_files(page, file("odo.charx", b"\xff\xd8\xff picture" + content.getvalue()))
    page.fill("#text-0", "New.")
    saved = downloaded(page, "odo.charx")
    with zipfile.ZipFile(io.BytesIO(saved)) as archive:
        assert archive.testzip() is None and [archive.read("a.txt"), archive.read("assets/z.txt")] == [b"First.", b"Last."]
        assert json.loads(archive.read("card.json"))["data"]["description"] == "New."
    assert saved.startswith(b"\xff\xd8\xff picturePK") and Card(saved).name == "Odo"


@pytest.mark.parametrize("name, content, cause", [
    ("README.md", b"# Notes\n{{user}}", "it is no preset"),
    ("sampler.json", b'{"temp": 1, "top_p": 0.9}', "sampler settings"),
    ("package.json", b'{"version": "1"}', "it is no preset"),
    ("film.mkv", None, "larger than 48 MiB"),
])
def test_a_file_that_is_opened_by_mistake_leaves_the_work_alone(page, tmp_path, name, content, cause):
    page.select_option("#workspace", "standard")
    expect(page.locator("#output")).to_contain_text("2. lamp")
    with (tmp_path / name).open("wb") as stream:
        stream.write(content) if content else stream.truncate(600 << 20)
    page.set_input_files("#file", tmp_path / name)
    expect(page.locator("#notice")).to_contain_text(cause)
    expect(page.locator("#output")).to_contain_text("2. lamp")
    expect(button(page, "Undo")).to_have_attribute("aria-disabled", "true")


def test_of_two_presets_at_once_the_second_is_only_offered(page):
    page.set_input_files("#file", [preset({"Rule": "One."}), {**preset({"Rule": "Two."}), "name": "two.json"}])
    expect(page.locator("#notice")).to_contain_text("Opened mine.json as the preset. two.json was not opened")
    expect(sent(page)).to_have_text(["One."])
    button(page, "Open two.json as the preset").click()
    expect(sent(page)).to_have_text(["Two."])


def test_a_file_is_marked_until_its_changes_are_downloaded(page):
    mark = page.locator("#files .edited")
    open_files(page, preset({"Rule": "One."}))
    expect(mark).to_have_count(0)
    page.fill("#text-0", "Two.")
    expect(mark).to_have_count(1)
    button(page, "Undo").click()
    expect(mark).to_have_count(0)
    button(page, "Redo").click()
    page.reload()
    expect(mark).to_have_count(1)
    downloaded(page, "mine.json")
    expect(mark).to_have_count(0)
