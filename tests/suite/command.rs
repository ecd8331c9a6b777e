//! The `hognose` command.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

/// Arguments before the subcommand that look like `NAME=value` set the environment.
fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hognose"));
    let settings: Vec<_> = arguments.iter().map_while(|argument| argument.split_once('=')).collect();
    command.args(&arguments[settings.len()..]).envs(settings).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit status, standard output and standard error.
pub fn run(arguments: &[&str], input: impl AsRef<[u8]> + Send) -> (i32, String, String) {
    let mut child = start(arguments);
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The command may end without reading.
        scope.spawn(move || stdin.write_all(input.as_ref()).ok());
        child.wait_with_output().unwrap()
    });
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub fn output(arguments: &[&str], input: impl AsRef<[u8]> + Send) -> String {
    let (status, stdout, stderr) = run(arguments, input);
    assert_eq!((status, stderr.as_str()), (0, ""));
    stdout
}

pub fn file(name: &str, contents: &str) -> String {
    let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, contents).unwrap();
    path
}

#[test]
fn eval_takes_code_from_an_argument_a_file_or_stdin() {
    let script = file("snippet.py", "result = -2 ** 2");
    for arguments in
        [&["eval", "-2 ** 2"][..], &["eval", &script], &["eval", "--file", &script], &["eval"], &["eval", "-"]]
    {
        assert_eq!(output(arguments, "-2 ** 2"), "-4\n");
    }
}

#[test]
fn flags_set_variables_and_settings() {
    let arguments = ["eval", "getvar('')", "--vars", "-", "--var", "a.b=1", "--var", "c=007", "--var", "d=x=y"];
    assert_eq!(output(&arguments, r#"{"c": 0}"#), "{'c': '007', 'a': {'b': 1}, 'd': 'x=y'}\n");
    assert_eq!(
        output(&["render", "--now", "2025-03-09T14:05:07+08:00", "--error-token", "{name}?"], "{{time}} {{user}}"),
        "14:05:07 user_name?"
    );
    assert_eq!(
        output(&["render", "--undefined-get", "empty", "--var", "m={{user}}"], "{{user}}{{getvar:m}}"),
        "{{user}}"
    );
    let drawn = output(&["eval", "random.random()", "--seed", "-7", "--json"], "");
    assert_eq!(drawn, output(&["batch"], r#"{"code": "random.random()", "seed": -7}"#));
    assert_eq!(run(&["eval", "'a' * 10 ** 6", "--instructions", "100"], "").0, 1);
}

#[test]
fn a_typo_fails_unless_a_policy_is_given() {
    for (arguments, input) in [(&["eval"][..], "bool(vars['is_admn'])"), (&["render"], "{{getvar:is_admn}}")] {
        let arguments = [arguments, &["--var", "is_admin=false"]].concat();
        let (status, stdout, stderr) = run(&arguments, input);
        assert!(status == 1 && stdout.is_empty() && stderr.contains("KeyError") && stderr.contains("'is_admin'"));
        assert_eq!(run(&[&arguments[..], &["--undefined-get", "empty"]].concat(), input).0, 0);
    }
}

#[test]
fn dis_lists_a_template() {
    let text = "{{#if n}}a{{/if}}";
    let listing = hognose::Engine::new().template(text).unwrap().disassemble();
    assert_eq!(output(&["dis", "--template", text], "").trim_end(), listing.trim_end());
}

/// Hash tables are seeded afresh in each process, so only several processes can show a charge that depends on one.
#[test]
fn every_process_counts_the_same_instructions() {
    let reads: String = (0..200).map(|n| format!("{{{{getvar::v{n}}}}}")).collect();
    let text = format!("{{{{setvar::a::{{{{lastMessage}}}}}}}}{reads}");
    let mut table: serde_json::Map<_, _> = (0..200).map(|n| (format!("v{n}"), n.into())).collect();
    table.insert("chat_last_message".into(), "{{user}}".into());
    let content = serde_json::json!({"identifier": "main", "content": text});
    let preset = serde_json::json!({"prompts": [content], "prompt_order": [{"identifier": "main", "enabled": true}]});
    let mut lines = String::new();
    for mut request in [
        serde_json::json!({"text": text}),
        serde_json::json!({"text": text, "dialect": "smarttavern"}),
        serde_json::json!({"text": text, "dialect": "sillytavern"}),
        serde_json::json!({"preset": preset, "history": [{"role": "user", "content": "{{user}}"}]}),
        serde_json::json!({"code": "vars['a'] = 1\nresult = vars['v' + '7'] + vars['v8']"}),
    ] {
        request["variables"] = table.clone().into();
        request["seed"] = 1.into();
        request["now"] = "2025-03-09T14:05:07Z".into();
        request["usage"] = true.into();
        lines += &format!("{request}\n");
    }
    let first = output(&["batch"], &lines);
    assert_eq!(first.matches(r#""instructions":"#).count(), 5);
    assert!(!first.contains("Error"), "{first}");
    for _ in 0..12 {
        assert_eq!(output(&["batch"], &lines), first);
    }
}

#[test]
fn the_example_prompt_renders() {
    let arguments = ["render", "examples/prompt.txt", "--vars", "examples/variables.json"];
    insta::assert_snapshot!(output(
        &[&arguments[..], &["--strict", "--seed", "1", "--now", "2025-03-09T21:15:00+01:00"]].concat(),
        ""
    ));
}

#[test]
fn errors_show_the_line_a_caret_and_help() {
    let messages = r#"[{"content": "fine"}, {"content": "港 \u001b[31m{{python:'a'.upper()}}!"}]"#;
    let runs = [
        run(&["eval", "x = 1\nresult = vars['bag'][0]"], ""),
        run(&["dis", "1 +"], ""),
        run(&["render", "--messages", "--dialect", "smarttavern"], messages),
        run(&["render"], "one\ntwo {{python:\n  x = 1\n  y = true\n}}"),
        run(&["render", "--messages"], "[{\"content\": "),
        run(&["render"], b"caf\xe9"),
        run(&["render"], b"c\0a\0f\0\xe9\0"),
    ];
    insta::assert_snapshot!(
        runs.map(|(status, stdout, stderr)| format!("status {status}, output {stdout:?}\n{stderr}")).join("\n")
    );
}

#[test]
fn bad_usage_and_unreadable_input_exit_with_2() {
    for arguments in [
        &["eval", "--jsno"][..],
        &["eval", "1", "--var", "a"],
        &["eval", "1", "--vars", "-"],
        &["render", "missing.txt"],
        &["render", "--messages"],
        &[],
    ] {
        let (status, stdout, stderr) = run(arguments, "[1]");
        assert!(status == 2 && stdout.is_empty() && !stderr.is_empty(), "{arguments:?}");
    }
}

#[test]
fn files_as_people_save_them_read_alike() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for (command, clean) in [
        ("render", "a {{upper:é🙂}}\nb\n"),
        ("eval", "x = '''🙂\n'''\nresult = x\n"),
        ("batch", "{\"text\": \"🙂\"}\n\n{\"code\": \"1\"}\n"),
        #[cfg(feature = "repl")]
        ("repl", "x = '🙂'\nx\nif x:\n    x = 2\n\nx * 3\n"),
    ] {
        let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        for bytes in [
            saved.clone().into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            utf16(&saved, u16::to_le_bytes),
            utf16(&saved, u16::to_be_bytes),
        ] {
            assert_eq!(output(&[command], bytes), output(&[command], clean));
        }
    }
}

#[test]
fn batch_answers_each_line_before_the_next_is_sent() {
    ["1", "2"].into_iter().for_each(talk_to_batch);
}

fn talk_to_batch(jobs: &str) {
    let mut child = start(&["batch", "--request-bytes", "40", "--jobs", jobs]);
    let (mut stdin, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let too_long = [b' '; 100_000];
    let exchanges: [(&[u8], _); 5] = [
        (br#"{"code": "1"}"#, r#""result":"1""#),
        (b"{", "cut short"),
        (b"\xff", "UTF-8"),
        (&too_long, "--request-bytes"),
        (br#"{"text": "a"}"#, r#""text":"a""#),
    ];
    for (request, expected) in exchanges {
        stdin.write_all(&[request, b"\n"].concat()).unwrap();
        assert!(lines.next().unwrap().unwrap().contains(expected), "{expected}");
    }
    drop(stdin);
    assert!(lines.next().is_none() && child.wait().unwrap().success());
}

#[test]
fn batch_keeps_its_order_across_files_and_jobs() {
    let requests =
        |range: std::ops::Range<u32>| range.map(|n| format!("{{\"code\": \"{n} + vars['n']\"}}\n")).collect::<String>();
    let (first, table) = (file("first.jsonl", requests(0..9000).trim_end()), file("table.json", r#"{"n": 1}"#));
    let piped = requests(9000..20_000) + r#"{"code": "vars['n']", "variables": {"n": 20001}}"#;
    let expected: String =
        (1..=20_001).map(|n| format!("{{\"success\":true,\"result\":\"{n}\",\"error\":null}}\n")).collect();
    for jobs in ["1", "3"] {
        assert!(
            output(&["batch", &first, "-", "--jobs", jobs, "--vars", &table, "--no-variables"], &piped) == expected
        );
    }
    assert_eq!(run(&["batch", &first, "missing.jsonl"], "").0, 2);
}

#[test]
fn bench_reports_each_request() {
    let (status, stdout, _) =
        run(&["bench", "--json"], "{\"messages\": [{\"content\": \"{{roll}}\"}], \"id\": 7}\n\n{\"code\": \"1 / 0\"}");
    let [timed, failed] = &stdout.lines().map(|line| line.parse().unwrap()).collect::<Vec<serde_json::Value>>()[..]
    else {
        panic!("{stdout}")
    };
    assert!(
        ["warm_ns", "cold_ns", "instructions", "peak_memory_bytes"]
            .iter()
            .all(|field| timed[field].as_f64() > Some(0.0))
    );
    assert_eq!((status, &timed["id"], &failed["line"]), (1, &7.into(), &3.into()));
    assert_eq!(failed["error"], "ZeroDivisionError: division by zero");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child = start(&["eval", "'a' * 10 ** 7"]);
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn the_example_preset_and_card_render() {
    let chat = ["--card", "examples/card.json", "--user", "Mara", "--history", "examples/history.json"];
    let switched = ["render", "examples/preset.json", "--enable", "lush", "--disable", "Style: terse", "--text"];
    insta::assert_snapshot!(output(&[&switched[..], &chat].concat(), ""));
    assert_eq!(
        output(&["render", "--user", "Mara", "--greeting", "1"], include_str!("../../examples/card.json")),
        "[{\"role\":\"assistant\",\"content\":\"You again, Mara? Come in, then.\"}]\n"
    );
    assert_eq!(
        output(&["render", "--text"], crate::files::png(&[("chara", r#"{"name": "C", "first_mes": "<user>"}"#)])),
        "User\n"
    );
    assert_eq!(output(&[&["render"][..], &chat].concat(), "{{char}}: {{messageCount}} <user>"), "Ilse: 2 <user>");
    assert_eq!(
        output(&["render", "--dialect", "sillytavern", "--globals", &file("globals.json", r#"{"g": 1}"#)], "{{$g++}}"),
        "2"
    );
}

#[test]
fn what_is_not_applied_is_said_once() {
    let book = r#"{"entries": [{"keys": ["a"], "content": "b", "extensions": {"vectorized": true}}]}"#;
    let card = file("timed.json", &format!(r#"{{"name": "C", "character_book": {book}}}"#));
    let preset = r#"{"prompts": [], "prompt_order": [{"order": []}], "custom_prompt_post_processing": "new"}"#;
    let note = "note: not applied: a custom_prompt_post_processing of an unknown name, vector storage for lore\n";
    let arguments = ["render", "--card", &card, "--lorebook", &file("timed_book.json", book)];
    assert_eq!(run(&arguments, preset), (0, "[]\n".into(), note.into()));
}

#[test]
fn a_turn_is_taken_at_the_command() {
    let render = |flags: &[&str]| {
        run(
            &[&["render", "examples/preset.json", "--user", "Mara", "--member", "examples/card.json"], flags].concat(),
            "",
        )
    };
    let (_, saved, _) = render(&["--greeting", "0", "--input", "Lamp?", "--reply", "Ilse: It is", "--next"]);
    let saved = file("next.jsonl", &saved);
    let stored = render(&["--history", &saved, "--type", "continue", "--reply", "lit.", "--text"]);
    assert_eq!(stored, (0, "It is lit.\n".into(), String::new()));
    assert!(render(&["--chat", &saved, "--display"]).1.ends_with("{\"content\":\"Lamp?\"},{\"content\":\"It is\"}]\n"));
    assert_eq!(render(&["--chat", "examples/history.json"]), render(&["--history", "examples/history.json"]));
    let long = "lamp ".repeat(60);
    let (status, _, note) = render(&[
        "--chat",
        &saved,
        "--input",
        &long,
        "--set",
        "openai_max_context=270",
        "--set",
        "openai_max_tokens=0",
    ]);
    assert!(status == 0 && note.starts_with("note: cut to fit the token budget: messages "), "{note}");
}

#[test]
fn a_whole_prompt_is_explained() {
    let line = "render examples/preset.json --card examples/card.json --user Mara --persona Tired. --lorebook examples/lorebook.json \
        --regex examples/regex.json --chat examples/chat.jsonl --input Lamp? --set note_depth=0 --explain";
    insta::assert_snapshot!(output(&line.split(' ').collect::<Vec<_>>(), ""));
    for (arguments, cause) in [
        (&["render", &file("other.json", "{\"a\": 1}")][..], "not a preset or a character card"),
        (&["render", &file("fake.png", "text")], "not a PNG"),
        (&["render", "examples/preset.json", "--enable", "nope"], "no prompt"),
        (&["render", "examples/preset.json", "--history", "examples/card.json"], "it is a character card"),
        (&["render", "examples/card.json", "--greeting", "2"], "no greeting 2"),
        (&["render", "examples/lorebook.json"], "give it with --lorebook"),
        (&["render", "examples/preset.json", "--lorebook", "examples/regex.json"], "it holds regex scripts"),
        (&["render", "examples/preset.json", "--chat", "examples/regex.json"], "chat file"),
        (&["render", "examples/preset.json", "--set", "budget=1"], "must be true or false"),
    ] {
        let (status, _, stderr) = run(arguments, "");
        assert!(status == 2 && stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn check_shows_findings_and_its_status_suits_ci() {
    let text = "{{chra}} {{a}} {{b}} {{a}} {{c}} {{d}} {{e}}\n{{if .hp}}{{python:[x for x in 'a']}}";
    let (status, report, _) = run(&["check", "--dialect", "sillytavern"], text);
    assert_eq!(status, 1);
    insta::assert_snapshot!(report);
    assert_eq!(output(&["check", "examples/preset.json", "examples/card.json"], ""), "");
    assert_eq!(
        output(&["check", "--allow", "unknown-macro", "--macro", "dice", "--strict", "--json"], "{{a:1}}{{dice}}"),
        "[]\n"
    );
    let finding = r#"[{"file":"<stdin>","rule":"unset-variable","severity":"warning","message":"the variable 'a' is read, but never set or given","line":1,"column":1,"count":1}]"#;
    assert_eq!(output(&["check", "--code", "--json"], "vars['a']").trim(), finding);
    assert_eq!(run(&["check", "--code", "--strict"], "vars['a']").0, 1);
    assert_eq!(run(&["check", "missing.txt", "examples/card.json"], "").0, 2);
}

#[cfg(feature = "repl")]
#[test]
fn the_repl_keeps_names_and_gathers_blocks() {
    let typed = "a = [vars['n'],  # (\r\n\r\n  ')']\nif a:\n    b = 1\nelse:\n    b = 2\nb, a\n'open\n1 / 0\nc = \"\"\"x\n\ny\"\"\"\nc.split() + \\\n  a\nif b: result = 5";
    let (status, stdout, stderr) = run(&["repl", "--var", "n=7", "--extended"], typed);
    assert_eq!((status, stdout.as_str()), (1, "(1, [7, ')'])\n['x', 'y', 7, ')']\n5\n"));
    assert_eq!(stderr.matches("error: ").count(), 2, "{stderr}");
    assert_eq!(run(&["repl"], "x = 0\nwhile x:\n    x = 1\nif x:\n    x = 2\n\n    x = 3\n    x = 4\nx").1, "0\n");
    let (status, stdout, stderr) = run(&["repl", "--request-bytes", "8"], "6 * 7\n1 + 2 + 3\n");
    assert_eq!((status, stdout.as_str()), (2, "42\n"));
    assert!(stderr.contains("longer than the limit of 8 bytes; raise it with --request-bytes"), "{stderr}");
}

#[cfg(feature = "confine")]
#[test]
fn exec_passes_the_output_and_the_status_through() {
    if crate::confine::is_skipped() {
        return;
    }
    assert_eq!(run(&["exec", "--shell", "echo a; echo b >&2; exit 7"], ""), (7, "a\n".into(), "b\n".into()));
    let json = r#"{"returncode":0,"stdout":"42\n","stderr":"","timed_out":false,"truncated":false}"#;
    assert_eq!(output(&["exec", "--json"], "print(6 * 7)").trim(), json);
    assert_eq!(run(&["SANDBOX_MAX_EXECUTION_TIME=0.2", "exec", "--shell", "sleep 20"], "").0, 124);
    let limit =
        |flags: &[&str]| output(&[&["SANDBOX_MAX_MEMORY_MB=100", "exec", "--shell", "ulimit -d"], flags].concat(), "");
    assert_eq!([limit(&[]), limit(&["--memory-mb", "200"])], ["102400\n", "204800\n"]);
    assert!(run(&["SANDBOX_LOG_LEVEL=info", "exec", "1"], "").2.contains(r#""outcome":"ok""#));
}

#[cfg(all(feature = "confine", target_os = "linux"))]
#[test]
fn exec_refuses_rather_than_run_unconfined() {
    let broken = file("bwrap", "#!/bin/sh\necho 'no namespaces here' >&2; exit 1");
    std::fs::set_permissions(&broken, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    for (setting, cause) in [
        ("ENABLE_SANDBOX=false", "turned off"),
        ("SANDBOX_MAX_MEMORY_MB=lots", "SANDBOX_MAX_MEMORY_MB"),
        (concat!("PATH=", env!("CARGO_TARGET_TMPDIR")), "no namespaces here"),
    ] {
        let (status, stdout, stderr) = run(&[setting, "exec", "--shell", "echo ran"], "");
        assert!(status == 125 && stdout.is_empty() && stderr.contains(cause), "{stderr}");
    }
}

#[cfg(all(feature = "extract", feature = "plan"))]
#[test]
fn a_reply_goes_through_extract_and_plan() {
    let schema = file("plan-schema.json", &output(&["plan", "--schema"], ""));
    let reply = r#"Here: {"steps": [{"op": "assign", "var": "n", "value": {"op": "sum", "value": {"var": "n"}}}]}."#;
    assert_eq!(output(&["plan", "--var", "n=[1, 2]"], output(&["extract", "--schema", &schema], reply)), "{\"n\":3}\n");
    let (status, feedback, _) = run(&["extract", "--schema", &schema], r#"{"steps": [{"op": "call"}]}"#);
    assert!(status == 1 && feedback.contains(r#"/steps/0: "tool" is a required property"#), "{feedback}");
    let several = [&["extract"][..], &["extract", "--strict"], &["extract", "--strict=false"]];
    assert_eq!(several.map(|arguments| run(arguments, r#"{"a": 1} or {"a": 2}"#).0), [1, 1, 0]);
    assert_eq!(output(&["extract", "--literal", "--type", "tuple"], "1, None"), "[1,null]\n");
    let calling = r#"{"steps": [{"op": "call", "tool": "look"}]}"#;
    assert_eq!([run(&["plan"], calling).0, run(&["plan", "--check", "--tool", "look"], calling).0], [1, 0]);
}
