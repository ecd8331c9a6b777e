"""The playground, in Chromium. With SCREENSHOTS set to a folder, it leaves pictures there."""

import base64
import os
import shutil
import struct
import zlib

import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page():
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser, args=["--disable-quic"]).new_page(viewport={"width": 1200, "height": 760})
        page.faults, page.addresses = [], []
        page.on("pageerror", lambda error: page.faults.append(error))
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.on("request", lambda request: page.addresses.append(request.url))
        expect.set_options(timeout=20_000)
        yield page


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def test_it_shows_a_run_and_works_from_the_keyboard(page, serve):
    server, output = serve(), page.locator("#output")
    page.goto(server.url)
    expect(output).to_have_text("Mara is at 22%")
    expect(page.locator("#changed li")).to_have_text(["hp: 42 → 27", 'state: unset → "hurt"'])
    expect(page.locator("#bytecode")).to_contain_text("vars['hp'] -= 15")
    expect(page.locator("#cost")).to_contain_text("instructions")
    picture(page, "snippet")

    page.keyboard.press("Control+A")
    page.keyboard.type("'🙂' + 1 // vars['n'] * '<img src=x>'")
    page.keyboard.press("Tab")
    page.keyboard.press("Control+A")
    page.keyboard.type('{"n": 1')
    expect(page.locator("#problems")).to_contain_text("Variables:")
    page.keyboard.type("}")
    expect(output).to_have_text("🙂<img src=x>")
    page.fill("#variables", '{"n": 0}')
    expect(page.locator("#marks mark")).to_have_text("1 // vars['n']")
    page.keyboard.press("F8")
    page.keyboard.type("0")
    expect(output).to_have_text("🙂")

    for name, text in [("A template", "hands Mara the lamp"), ("Blocks and shorthands", "37 HP"), ("A preset", "dry voice"), ("Mistakes", "ways")]:
        page.select_option("#example", name)
        expect(output).to_contain_text(text)
        expect(page.locator("#problems li")).to_have_count(3 if name == "Mistakes" else 0)
    picture(page, "mistakes")
    assert page.locator("img").count() == 0 and page.faults == [] and all(address.startswith(server.url) for address in page.addresses)


def test_it_opens_presets_and_cards(page, serve):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    output, preset = page.locator("#output"), (ROOT / "examples/preset.json").read_text()
    page.goto(serve("--token", "secret").url)
    page.fill("#token", "secret")
    png = b"\x89PNG\r\n\x1a\n" + chunk(b"tEXt", b"chara\0" + base64.b64encode(b'{"name": "Odo", "first_mes": "I am {{char}}."}')) + chunk(b"IEND", b"")
    page.set_input_files("#file", {"name": "odo.png", "mimeType": "image/png", "buffer": png})
    expect(output).to_contain_text("I am Odo.")
    page.set_input_files("#file", {"name": "preset.json", "mimeType": "application/json", "buffer": preset.encode("utf-16")})
    expect(page.locator("#note")).to_contain_text("read as a preset")
    page.set_input_files("#card", ROOT / "examples/card.json")
    expect(output).to_contain_text("Ilse")
    picture(page, "preset")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 420, "height": 760})
    picture(page, "narrow")
