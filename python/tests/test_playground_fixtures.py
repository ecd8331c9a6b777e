"""What the playground's tests share: Chromium, a page that must not fail, and small files to open in it."""

import json
import os
import shutil

import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright

EXAMPLES = ROOT / "examples"
EVERY_KIND = [EXAMPLES / name for name in ["preset.json", "card.json", "lorebook.json", "regex.json", "chat.jsonl"]]


# While Playwright runs, no other event loop can, so it must not outlast a module.
@pytest.fixture(scope="module")
def chromium():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        expect.set_options(timeout=20_000)
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def tab(chromium):
    """A blank page with empty storage. The test fails if a script throws, or if the page asks any other host."""
    with chromium.new_context(viewport={"width": 1440, "height": 900}) as context:
        faults, addresses = [], []
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        context.on("request", lambda request: addresses.append(request.url))
        yield context.new_page()
    assert faults == []
    assert [address for address in addresses if not address.startswith("http://127.0.0.1:")] == []


@pytest.fixture
def page(serve, tab):
    """The playground, with an empty workspace."""
    tab.goto(serve().url)
    expect(tab.locator("#messages")).to_be_visible()
    return tab


def file(name, content):
    """A file to open. Its content is bytes, or else is written as JSON."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content if isinstance(content, bytes) else json.dumps(content).encode()}


def preset(texts, **members):
    """A preset of the named prompts, all on. Each is given as its text, or as its fields."""
    prompts = [
        {"identifier": name, "name": name, "role": "system", "system_prompt": False, **({"content": text} if isinstance(text, str) else text)}
        for name, text in texts.items()
    ]
    order = [{"identifier": name, "enabled": True} for name in texts]
    return file("mine.json", {"prompts": prompts, "prompt_order": [{"character_id": 100001, "order": order}], **members})


def open_files(page, *files):
    page.set_input_files("#file", list(files))
    expect(page.locator("#notice")).to_contain_text(f"Opened {files[-1]['name'] if isinstance(files[-1], dict) else files[-1].name}")


def button(page, name, within="body"):
    return page.locator(within).get_by_role("button", name=name, exact=True)


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, f"Download {name}").click()
    return download.value.path().read_bytes()


def sent(page):
    """The text of each message."""
    return page.locator("#messages pre")


def selection(page):
    """The id of the field that has the focus, and the text that is selected in it."""
    return tuple(page.locator(":focus").evaluate("(field) => [field.id, field.value.slice(field.selectionStart, field.selectionEnd)]"))
