"""The playground as a whole: by keyboard, on a phone, to axe-core, and with markup in users' text."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from test_playground_fixtures import EVERY_KIND, button, file, open_files, preset, selection, sent

pytest_plugins = ["test_playground_fixtures"]

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1440, "height": 900}


def tab_to(page, target, key="Tab"):
    for _ in range(40):
        page.keyboard.press(key)
        if target.evaluate("(element) => element === document.activeElement"):
            return
    pytest.fail(f"{key} does not reach {target}")


def unfold_all(page):
    for summary in page.locator("#reasons summary, #conversation summary").all():
        summary.click()


def test_a_preset_is_tuned_by_keyboard_alone(page):
    keyboard = page.keyboard
    with page.expect_file_chooser() as chooser:
        tab_to(page, button(page, "Open files…"))
        keyboard.press("Enter")
    chooser.value.set_files(preset({"Ash": "Grey.", "Birch": "White.", "Cedar": "Red {{usre}}."}))

    tab_to(page, page.get_by_label("Switch Ash"))
    keyboard.press("ArrowDown")
    keyboard.press("Space")
    expect(sent(page)).to_have_text(["Grey.", "Red {{usre}}."])
    for key in ["End", "Alt+ArrowUp", "Alt+ArrowUp"]:
        keyboard.press(key)
    expect(sent(page)).to_have_text(["Red {{usre}}.", "Grey."])
    expect(page.get_by_label("Switch Cedar")).to_be_focused()

    expect(page.locator("#problems")).to_contain_text("usre")
    keyboard.press("F8")
    assert selection(page) == ("text-0", "{{usre}}")
    keyboard.type("wood")
    expect(sent(page)).to_have_text(["Red wood.", "Grey."])
    expect(page.locator("#problems li")).to_have_count(0)

    tab_to(page, button(page, "Prompt: Ash", "#messages"))
    keyboard.press("Enter")
    keyboard.press("Control+A")
    keyboard.type("Pale.")
    expect(sent(page)).to_have_text(["Red wood.", "Pale."])

    tab_to(page, button(page, "Ash", "#items"), "Shift+Tab")
    for key in ["ArrowDown", "Enter", "Enter"]:
        keyboard.press(key)
    expect(page.get_by_label("Text of Birch")).to_be_focused()
    tab_to(page, button(page, "Download mine.json"), "Shift+Tab")
    with page.expect_download() as download:
        keyboard.press("Enter")
    assert b"Red wood." in download.value.path().read_bytes()


def test_it_fits_a_phone(page):
    long = "Unbroken" * 30
    page.set_viewport_size(PHONE)
    open_files(page, {**preset({long: f"{{{{.{long} = {long}}}}}{long} {{{{{long}x}}}}", "Last": "The end."}), "name": f"{long}.json"})
    expect(page.locator("#problems li")).to_have_count(1)
    unfold_all(page)
    assert page.evaluate("[document.documentElement, ...document.querySelectorAll('.column')].map((box) => box.scrollWidth)") == [PHONE["width"]] * 4

    button(page, "Prompt", "footer").click()
    expect(page.locator("#total")).to_be_in_viewport()
    button(page, "Prompt: Last", "#messages").click()
    expect(page.get_by_label("Text of Last")).to_be_in_viewport()
    button(page, "Inputs", "footer").click()
    expect(page.locator("#files")).to_be_in_viewport()


def test_on_a_phone_a_notice_is_small_hides_no_focus_and_goes_away(page):
    page.set_viewport_size(PHONE)
    open_files(page, *EVERY_KIND)
    footer = page.locator("footer").bounding_box()
    assert footer["height"] < PHONE["height"] / 6
    page.focus("#input")
    box = page.locator("#input").bounding_box()
    assert box["y"] + box["height"] <= footer["y"]
    expect(page.locator("#notice")).to_be_empty()


@pytest.mark.parametrize("scheme, size", [("light", DESKTOP), ("dark", DESKTOP), ("light", PHONE)], ids=["light", "dark", "phone"])
def test_axe_finds_nothing(page, scheme, size):
    def expect_no_violations():
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()
        assert "color-contrast" in [rule["id"] for rule in results.response["passes"]]

    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size(size)
    expect_no_violations()

    open_files(page, *EVERY_KIND)
    button(page, "Rules", "#items").click()
    page.fill("#text-0", "{{chra}} {{python:1 // 0}}")
    expect(page.locator("#problems li")).to_have_count(2)
    unfold_all(page)
    expect_no_violations()
    for group, name in [("Lore: lorebook.json", "The lamp"), ("Scripts: regex.json", "Hide thinking")]:
        page.select_option("#group", group)
        button(page, name, "#items").click()
        page.get_by_text("More fields").click()
        expect_no_violations()

    page.select_option("#workspace", "mistakes")
    expect(page.locator("#problems li")).to_have_count(3)
    expect_no_violations()


def test_markup_in_users_text_stays_text(page):
    markup = "<img src=x><b>bold</b>&amp;"
    lorebook = {"entries": {"0": {"comment": markup, "key": [markup], "content": markup, "position": 4}}}
    script = {"scriptName": markup, "findRegex": "bold", "replaceString": markup, "placement": [2], "promptOnly": True}
    prompts = {markup: f"{markup}{{{{setvar::{markup}::{markup}}}}}{{{{roll::{markup}}}}}", "chatHistory": {"marker": True}}
    card = {"name": markup, "first_mes": markup}
    open_files(page, file("card.json", card), file("lore.json", lorebook), file("script.json", script), {**preset(prompts), "name": "<img src=x>.json"})
    expect(sent(page).first).to_contain_text(markup)
    page.fill("#input", markup)
    expect(sent(page).last).to_have_text(markup)
    unfold_all(page)
    for place in ["#items", "#editor-title", "#problems", "#last-change", "#lore", "#scripts", "#changed", "#messages"]:
        expect(page.locator(place)).to_contain_text(markup)
    expect(page.locator("#files")).to_contain_text("<img src=x>.json")
    assert page.locator("img, b").count() == 0

    page.select_option("#mode", "code")
    page.fill("#source", repr(markup))
    expect(page.locator("#output")).to_have_text(markup)
    assert page.locator("img, b").count() == 0
