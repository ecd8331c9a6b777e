"""Tuning a prompt in the playground: the list of prompts, and where each message came from."""

import json

from playwright.sync_api import expect
from test_playground_fixtures import EVERY_KIND, button, file, open_files, preset, selection, sent

pytest_plugins = ["test_playground_fixtures"]


def unfold(page, title):
    page.locator("#reasons summary", has_text=title).click()


def test_the_example_preset_sends_every_prompt_that_has_text(page):
    page.get_by_role("link", name="an example preset").click()
    texts = ["You are Ilse. Answer Mara in a dry voice.", "The lamp burns whale oil.", "Ilse keeps the lighthouse, and trusts Mara a little."]
    expect(sent(page)).to_have_text([*texts, "[Start a new Chat]", "Mind the third step, Mara.", "Is the lamp lit?", "I am hurt."])
    # The check comes later than the run. Once it has found this slip, it is known to have found nothing else.
    page.fill("#text-0", "{{chra}}")
    expect(page.locator("#problems")).to_contain_text("'chra' is no macro")
    expect(page.locator("#problems li")).to_have_count(1)


def test_prompts_are_switched_ordered_and_searched(page):
    rows = page.locator("#items button")
    open_files(page, preset({"Ash": "Grey.", "Birch": "White.", "Cedar": "Red, not grey."}))
    page.get_by_label("Switch Birch").uncheck()
    expect(sent(page)).to_have_text(["Grey.", "Red, not grey."])
    page.get_by_label("Switch Birch").check()
    button(page, "Cedar").click()
    button(page, "Move up").click()
    expect(rows).to_have_text(["Ash", "Cedar", "Birch"])
    expect(sent(page)).to_have_text(["Grey.", "Red, not grey.", "White."])

    for search, found in [("BIR", ["Birch"]), ("grey", ["Ash", "Cedar"]), ("oak", []), ("", ["Ash", "Cedar", "Birch"])]:
        page.fill("#search", search)
        expect(rows).to_have_text(found)


def test_a_long_list_keeps_the_chosen_prompt_in_sight(page):
    open_files(page, preset({f"Rule {number}": f"Text {number}." for number in range(100)}))
    page.fill("#search", "rule 77")
    button(page, "Rule 77", "#items").click()
    page.fill("#search", "")
    expect(page.locator(".row.chosen")).to_be_in_viewport()
    page.reload()
    expect(page.locator(".row.chosen")).to_be_in_viewport()
    button(page, "Show in the prompt").click()
    expect(page.get_by_text("Text 77.", exact=True).last).to_be_in_viewport()


def test_a_click_on_a_source_opens_its_text(page):
    open_files(page, *EVERY_KIND)
    page.fill("#input", "Is the lamp lit?")
    for source, field, text in [
        ("Prompt: Reminder", "#text-0", "[The tide is {{.tide ?? rising}}.]"),
        ("Card: personality", "#text-0", "dry, watchful and fair"),
        ("Preset: new_chat_prompt", "#text-0", "[The story begins.]"),
        ("Chat: message 2", "#text-0", "Do you live here alone?"),
        ("Author’s note", "#text-0", "[It is past midnight.]"),
        ("The user’s next message", "#input", "Is the lamp lit?"),
    ]:
        button(page, source, "#messages").click()
        expect(page.locator(field)).to_have_value(text)
        expect(page.locator(field)).to_be_focused()

    button(page, "Lore: The lamp (key “lamp”)", "#messages").click()
    expect(page.locator("#text-0")).to_have_value("The lamp burns whale oil, which comes on the supply boat.")
    assert selection(page) == ("text-1", "lamp")
    button(page, "Show in the prompt").click()
    expect(page.locator(".part:focus-within")).to_contain_text("whale oil")


def test_squashed_messages_keep_their_sources(page):
    open_files(page, preset({"Ash": "Grå 🙂", "Birch": "White."}, squash_system_messages=True))
    expect(page.locator("#total")).to_contain_text("1 message,")
    expect(sent(page)).to_have_text(["Grå 🙂", "White."])
    expect(page.locator("#messages button")).to_have_text(["Prompt: Ash", "Prompt: Birch"])


def test_the_tokens_are_those_that_the_engine_counts(page, serve):
    open_files(page, *EVERY_KIND[:2])
    page.select_option("#greeting", "1")
    request = {"preset": json.loads(EVERY_KIND[0].read_text()), "card": json.loads(EVERY_KIND[1].read_text()), "greeting": 1, "explain": True}
    _, response = serve().ask("/api/prompt", request)
    tokens = [message["tokens"] for message in response["explanation"]["messages"]]
    expect(sent(page)).to_have_text([message["content"] for message in response["messages"]])
    expect(page.locator("#messages small")).to_have_text([f"{count} tokens" for count in tokens])
    expect(page.locator("#total")).to_have_text(f"{len(tokens)} messages, {response['explanation']['tokens']} of {response['explanation']['token_budget']:,} tokens")
    expect(page.locator("#items small").first).to_have_text(str(tokens[0]))

    page.select_option("#group", "The card’s texts")
    examples = [count for count, message in zip(tokens, response["messages"]) if "name" in message]
    assert len(examples) == 2
    expect(page.locator(".row", has_text="mes_example").locator("small")).to_have_text(str(sum(examples)))


def test_it_says_what_is_not_sent_and_why(page):
    prompts = {"Lost": {"content": "Unheard.", "system_prompt": True}, "chatHistory": {"marker": True}}
    history = [{"role": "user", "content": "An old tale. " * 50}, {"role": "assistant", "content": "<think>Hm.</think>Go on."}]
    open_files(page, preset(prompts, openai_max_context=100, openai_max_tokens=10), file("history.json", history))
    open_files(page, *EVERY_KIND[2:4])
    expect(page.locator("#total")).to_contain_text("of 90 tokens")
    expect(sent(page)).to_have_text(["[Start a new Chat]", "Go on."])

    for title in ["Not sent", "Lore: 0 of 3 active", "Regex scripts"]:
        unfold(page, title)
    expect(page.locator("#left-out li", has_text="Prompt: Lost")).to_contain_text("system_prompt")
    expect(page.locator("#cut")).to_have_text("Cut to fit: 1 old message.")
    expect(page.locator("#lore li", has_text="The cellar")).to_contain_text("key")
    expect(page.locator("#scripts del")).to_have_text("<think>Hm.</think>")
    expect(page.locator(".row", has_text="Lost")).to_contain_text("not sent")

    expect(page.locator("#problems")).to_contain_text("'Lost' is on, but its text is never sent")
    expect(page.locator("#whereabouts")).to_contain_text("Not sent")
    page.get_by_label("Send its text").check()
    expect(sent(page).first).to_have_text("Unheard.")
    expect(page.locator("#problems li")).to_have_count(0)


def test_it_shows_what_the_last_change_did_and_who_set_a_variable(page):
    changes = page.locator("#last-change li")
    open_files(page, preset({"Dry": "{{.tone = dry}}", "Warm": "{{.tone = warm}}", "Voice": "Be {{.tone}}.", "End": "Stop."}))
    expect(sent(page)).to_have_text(["Be warm.", "Stop."])
    expect(changes).to_have_count(0)
    expect(page.locator(".row", has_text="Dry")).to_contain_text("sets variables")
    unfold(page, "Variables set: 1")
    expect(page.locator("#changed code")).to_have_text('tone: unset → "warm"')
    expect(page.locator("#changed button")).to_have_text(["Prompt: Dry", "Prompt: Warm"])
    button(page, "Prompt: Warm", "#changed").click()
    expect(page.locator("#text-0")).to_have_value("{{.tone = warm}}")

    page.get_by_label("Switch Warm").uncheck()
    expect(changes).to_contain_text(["Changed: Prompt: Voice"])
    expect(changes.locator("del, ins")).to_have_text(["warm", "dry"])
    expect(page.locator(".part.changed pre")).to_have_text("Be dry.")
    expect(page.locator("#changed button")).to_have_text(["Prompt: Dry"])
    page.get_by_label("Switch End").uncheck()
    expect(changes).to_contain_text(["Removed: Prompt: End"])
    expect(page.get_by_text("The last change")).to_have_text("The last change: 1 part, −6 tokens")


def test_a_text_that_a_prompt_prints_is_said_to_be_sent(page):
    whole = json.loads(preset({"Sheet": "<c>{{description}}</c>", "charDescription": {"marker": True}})["buffer"])
    whole["prompt_order"][0]["order"][1]["enabled"] = False
    open_files(page, file("mine.json", whole), file("odo.json", {"name": "Odo", "description": "A ferryman.", "first_mes": ""}))
    button(page, "Card: description", "#messages").click()
    expect(page.locator("#whereabouts")).to_contain_text("It is sent with Prompt: Sheet")
    expect(page.locator("#whereabouts")).not_to_contain_text("Not sent")


def test_a_chain_of_lore_can_be_clicked_through(page):
    page.fill("#input", "Is the lamp lit?")
    open_files(page, EVERY_KIND[2])
    button(page, "The supply boat", "#items").click()
    expect(page.locator("#whereabouts .chain button")).to_have_text(["Lore: The lamp (key “lamp”)", "The user’s next message"])
    page.locator("#whereabouts .chain button").first.click()
    expect(page.locator("#editor-title")).to_contain_text("The lamp")
    page.fill("#input", "Is the clamp on?")
    expect(page.locator("#whereabouts")).to_contain_text("only inside a longer word")


def test_settings_and_the_type_of_turn_are_controls(page):
    history = [{"role": ["user", "assistant"][number % 2], "content": f"Line {number}."} for number in range(320)]
    open_files(page, preset({"chatHistory": {"marker": True}}, new_chat_prompt=""), file("history.json", history))
    page.get_by_text("Settings", exact=True).click()
    page.locator("#settings").get_by_label("Context, in tokens").fill("320")
    expect(page.locator("#cut")).to_have_text("Cut to fit: 318 old messages.")
    expect(page.locator("#size")).to_contain_text("The context is 320 tokens, of which 300 are for the reply.")
    expect(page.locator("#reasons")).not_to_contain_text("Not sent")
    page.select_option("#type", "swipe")
    expect(sent(page)).to_have_text(["Line 317.", "Line 318."])
    page.get_by_label("Fit the token budget").uncheck()
    page.select_option("#type", "quiet")
    page.fill("#quiet", "Mood?")
    expect(sent(page).last).to_have_text("Mood?")


def test_a_template_has_the_open_chat_and_a_late_change_in_a_variable_shows(page):
    long = "salt " * 200
    lines = [{"chat_metadata": {"variables": {"log": long}}}, {"name": "Mara", "is_user": True, "mes": "Ahoy."}]
    assert page.locator("#mode option").nth(1).get_attribute("value") == "standard"
    page.select_option("#mode", "standard")
    open_files(page, file("chat.jsonl", "\n".join(map(json.dumps, lines)).encode()))
    page.fill("#source", "{{lastMessage}} {{len(log)}}{{setvar:log::{{log}}END}}")
    expect(page.locator("#output")).to_have_text("Ahoy. 1000")
    expect(page.locator("#changed")).to_contain_text("salt END")


def test_a_moved_row_stays_in_sight(page):
    open_files(page, preset({f"Rule {number}": "Text." for number in range(60)}))
    for _ in range(30):
        button(page, "Move down").click()
    expect(page.locator(".row.chosen")).to_be_in_viewport()
