#!/usr/bin/env python3
"""Times the playground with a large preset: from a switch, and from a keystroke, until the new prompt has been drawn.

usage: python benches/playground.py target/release/hognose

It needs the package playwright, and Chromium on PATH or in CHROMIUM. It fails if a median is over the target.
"""

import json
import os
import pathlib
import random
import shutil
import statistics
import subprocess
import sys

from playwright.sync_api import sync_playwright

EXAMPLES = pathlib.Path(__file__).parents[1] / "examples"
PROMPTS, BYTES, ROUNDS, TARGET_MS = 400, 800_000, 40, 100
WORDS = "the a and of to in she he it was that with her his at on for but not from tide lamp stair gull rope salt window harbour morning weather".split()
MARKERS = ["worldInfoBefore", "charDescription", "charPersonality", "scenario", "dialogueExamples", "chatHistory"]

# The clock starts at the time of the user's event. It stops after the frame in which the prompt has gained or lost the text.
STOPWATCH = """([eventName, text, isWanted]) => {
  window.elapsed = new Promise((resolve) => {
    let started;
    addEventListener(eventName, (event) => (started = event.timeStamp), { capture: true, once: true });
    const messages = document.getElementById("messages");
    const observer = new MutationObserver(() => {
      if (messages.textContent.includes(text) !== isWanted) return;
      observer.disconnect();
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now() - started);
      requestAnimationFrame(() => port2.postMessage(null));
    });
    observer.observe(messages, { subtree: true, childList: true, characterData: true });
    setTimeout(() => resolve(null), 30_000);
  });
}"""


def preset(squashes):
    """Every prompt is on and is sent, which is the most that the page can have to show."""
    author = random.Random(1)

    def paragraph(number):
        prose = " ".join(author.choices(WORDS, k=60))
        return f"{{{{char}}}} tells {{{{user}}}} of “{prose}”, {{{{if .mood{number % 20}}}}}warmly{{{{else}}}}coldly{{{{/if}}}}.\n"

    prompts = [
        {"identifier": f"p{number}", "name": f"Rule {number}", "role": "system", "system_prompt": False, "content": f"[Rule {number}]{{{{setvar::mood{number % 20}::{number}}}}}\n"}
        for number in range(PROMPTS - len(MARKERS))
    ]
    markers = [{"identifier": name, "name": name, "marker": True} for name in MARKERS]
    order = [{"identifier": prompt["identifier"], "enabled": True} for prompt in prompts + markers]
    whole = {"openai_max_context": 1_000_000, "squash_system_messages": squashes, "prompts": prompts + markers, "prompt_order": [{"character_id": 100001, "order": order}]}

    def saved():
        return json.dumps(whole, indent=4, ensure_ascii=False).encode()

    size, number = len(saved()), 0
    while size < BYTES:
        text = paragraph(number)
        prompts[number % len(prompts)]["content"] += text
        size, number = size + len(text.encode()), number + 1
    return saved()


def timed(page, event, text, is_wanted, act):
    page.evaluate(STOPWATCH, [event, text, is_wanted])
    act()
    elapsed = page.evaluate("window.elapsed")
    if elapsed is None:
        sys.exit(f"the prompt did not {'gain' if is_wanted else 'lose'} {text!r}")
    return elapsed


def measure(page, file):
    """The times of each action. The pauses vary, so that some actions meet the check that follows a pause."""
    others = [{"name": name, "mimeType": "application/json", "buffer": (EXAMPLES / name).read_bytes()} for name in ["card.json", "lorebook.json", "chat.jsonl"]]
    page.set_input_files("#file", [{"name": "large.json", "mimeType": "application/json", "buffer": file}, *others])
    page.wait_for_function("() => document.getElementById('messages')?.textContent.includes('[Rule 1]')")
    switch, times = page.locator('#items [data-key="prompt::p1"] input'), {"switch": [], "keystroke": []}
    for number in range(ROUNDS):
        page.wait_for_timeout(number % 10 * 50)
        times["switch"].append(timed(page, "pointerup", "[Rule 1]", number % 2 == 1, switch.click))
    page.click('#items [data-key="prompt::p0"] button')
    page.focus("#text-0")
    page.keyboard.press("Control+Home")
    for number in range(ROUNDS):
        page.wait_for_timeout(number % 10 * 50)
        times["keystroke"].append(timed(page, "keydown", "x" * (number + 1) + "[Rule 0]", True, lambda: page.keyboard.press("x")))
    return times


def main(hognose):
    medians = []
    with subprocess.Popen([hognose, "serve", "--port", "0", "--quiet"], stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            url = server.stdout.readline().split()[-1]
            browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
            print(f"Chromium {browser.version}, {ROUNDS} rounds of each, target {TARGET_MS} ms")
            for squashes in [False, True]:
                file, page = preset(squashes), browser.new_page(viewport={"width": 1440, "height": 900})
                page.goto(url)
                print(f"{len(file):,} bytes, {PROMPTS} prompts, {'squashed' if squashes else 'a message each'}")
                for action, times in measure(page, file).items():
                    medians.append(statistics.median(times))
                    print(f"  {action:<10} median {medians[-1]:4.0f} ms   90th percentile {statistics.quantiles(times, n=10)[-1]:4.0f} ms   worst {max(times):4.0f} ms")
                page.close()
        finally:
            server.terminate()
    return int(max(medians) > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
