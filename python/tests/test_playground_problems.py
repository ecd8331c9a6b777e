"""How the playground helps with mistakes: findings, hints and the token."""

from playwright.sync_api import expect
from test_playground_fixtures import button, downloaded, file, open_files, preset, selection, sent

pytest_plugins = ["test_playground_fixtures"]


def test_a_click_on_a_finding_selects_it_in_its_file(page):
    card = {"name": "Odo", "scenario": "A ferry, {{scenaro}}."}
    lorebook = {"entries": {"0": {"comment": "Tide", "key": ["tide", "/(/"], "content": "It turns.", "position": 0}}}
    prompts = {"a": {"name": "Twin", "content": "Fine, {{chra}}."}, "b": {"name": "Twin", "content": "One\r\n🙂 two {{usre}}"}}
    open_files(page, preset(prompts), file("odo.json", card), file("tides.json", lorebook))
    for field, slip in [("text-0", "{{usre}}"), ("text-0", "{{scenaro}}"), ("text-1", "/(/"), ("text-0", "{{chra}}")]:
        page.locator("#problems li", has_text=slip).get_by_role("button").click()
        assert selection(page) == (field, slip)
    expect(page.locator(".marks mark")).to_have_text("{{chra}}")
    page.keyboard.insert_text("{{char}}")
    expect(sent(page).first).to_have_text("Fine, Odo.")
    expect(page.locator("#problems li")).to_have_count(3)


def test_a_list_that_is_cut_short_says_so(page):
    def slips(count):
        return " ".join(f"{{{{slip{number}}}}}" for number in range(count))

    findings, notice = page.locator("#problems li"), page.get_by_text("There are more problems than the check lists")
    open_files(page, preset({"Rule": slips(250)}))
    expect(findings).to_have_count(100)
    button(page, "Show more (150 are not shown)").click()
    expect(findings).to_have_count(250)
    expect(notice).to_be_hidden()
    page.fill("#text-0", slips(1001))
    expect(notice).to_be_visible()


def test_a_snippet_shows_its_run_and_gets_hints(page):
    page.get_by_role("link", name="a Python snippet").click()
    expect(page.locator("#output")).to_have_text("Mara is at 22%")
    expect(page.locator("#changed li")).to_have_text(["hp: 42 → 27", 'state: unset → "hurt"'])
    expect(page.locator("#bytecode")).to_contain_text("vars['hp'] -= 15")
    expect(page.locator("#cost")).to_contain_text("instructions")

    for code, hints in [
        ("vars['hpp'] + 1", ["'hpp' is not defined", "the nearest is 'hp'"]),
        ("total = 1\nresult = totl", ["did you mean 'total'?"]),
        ("total = 1", ["never sets 'result'"]),
    ]:
        page.fill("#source", code)
        for hint in hints:
            expect(page.locator("#problems")).to_contain_text(hint)

    page.fill("#source", "'🙂' + 1 // vars['n'] * '!'")
    page.fill("#variables", '{"n": 0')
    button(page, "Variables", "#problems").click()
    page.keyboard.press("End")
    page.keyboard.type("}")
    expect(page.locator("#problems")).to_contain_text("ZeroDivisionError")
    page.keyboard.press("F8")
    assert selection(page) == ("source", "1 // vars['n']")


def test_the_example_templates_run(page):
    for name, text, problems in [("template", "Ilse hands Mara the lamp", 0), ("blocks", "Mara limps in with 37 HP", 0), ("mistakes", "ways", 3)]:
        page.select_option("#workspace", name)
        expect(page.locator("#output")).to_contain_text(text)
        expect(page.locator("#problems li")).to_have_count(problems)


def test_a_missing_token_and_a_wrong_one_say_so(serve, tab):
    tab.goto(serve("--token", "secret").url + "#snippet")
    expect(tab.locator("#problems")).to_contain_text("This server needs its token")
    tab.fill("#token", "guess")
    expect(tab.locator("#problems")).to_contain_text("The token is wrong")
    tab.fill("#token", "secret")
    expect(tab.locator("#output")).to_have_text("Mara is at 22%")
    expect(tab.locator("#problems li")).to_have_count(0)
    tab.reload()
    expect(tab.locator("#output")).to_have_text("Mara is at 22%")


def test_work_can_be_downloaded_when_the_server_has_stopped(serve, tab):
    server = serve()
    tab.goto(server.url + "#preset")
    expect(sent(tab).first).to_contain_text("dry voice")
    server.process.kill()
    server.process.wait()
    tab.fill("#text-0", "Typed later.")
    expect(tab.locator("#problems")).to_contain_text("The server did not answer")
    assert b"Typed later." in downloaded(tab, "lighthouse.json")


def test_f8_goes_to_each_problem_in_turn_as_they_are_mended(page):
    open_files(page, preset({"Rule": "{{usre}} {{chra}} {{tiem}} {{dtae}}"}))
    for left, slip in enumerate(["{{usre}}", "{{chra}}", "{{tiem}}"]):
        expect(page.locator("#problems li")).to_have_count(4 - left)
        page.keyboard.press("F8")
        assert selection(page) == ("text-0", slip)
        page.keyboard.insert_text("x")


def test_typing_at_a_missing_colon_or_bracket_mends_it(page):
    page.select_option("#mode", "code")
    page.fill("#source", "if 1\n    result = 2")
    expect(page.locator("#problems")).to_contain_text("expected ':'")
    page.keyboard.press("F8")
    page.keyboard.type(":")
    expect(page.locator("#output")).to_have_text("2")
    page.fill("#source", "a = max(1, 2\nresult = a")
    expect(page.locator("#problems")).to_contain_text("line 1, column 8")


def test_the_persona_and_the_note_are_checked(page):
    page.get_by_text("Variables, persona, note").click()
    for field, slip in [("persona", "{{usre}}"), ("note", "{{chra}}")]:
        page.fill(f"#{field}", f"Hi, {slip}.")
        page.locator("#problems li", has_text=slip).get_by_role("button").click()
        assert selection(page) == (field, slip)


def test_it_tries_again_until_a_proxy_lets_it_through(page):
    page.route("**/api/playground", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    page.fill("#input", "Anyone?")
    expect(page.locator("#problems")).to_contain_text("the status 502")
    page.unroute("**/api/playground")
    expect(sent(page).last).to_have_text("Anyone?")
    expect(page.locator("#problems li")).to_have_count(0)
