#!/usr/bin/env python3
"""Makes the picture of the playground that the README shows.

usage: python src/cli/serve/playground/screenshot.py target/debug/hognose docs/playground.png

It needs the package playwright, and Chromium on PATH or in CHROMIUM.
"""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import expect, sync_playwright


def stage(page):
    """The example preset, after a slip has been typed and a prompt has been switched on."""
    page.fill("#text-0", "You are {{char}}. Answer {{user}} in a {{.tone}} voice.\nNever speak for {{usre}}.")
    expect(page.locator("#problems")).to_contain_text("did you mean 'user'?")
    page.get_by_label("Switch Tone: warm").check()
    expect(page.locator("#last-change ins")).to_have_text("warm")
    page.mouse.move(0, 0)


def main(hognose, picture):
    with subprocess.Popen([hognose, "serve", "--port", "0", "--quiet"], stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1360, "height": 760})
            page.goto(server.stdout.readline().split()[-1] + "/#preset")
            stage(page)
            page.screenshot(path=picture)
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
