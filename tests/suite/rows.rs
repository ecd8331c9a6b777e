//! `--rows` at the command.

use crate::command::{file, output, run};

#[test]
fn each_row_gives_one_json_value() {
    let template = file("rows_line.txt", "{{name}} \"{{hp}}\"\n");
    let rows = "\u{feff}{\"name\": \"Mara\", \"hp\": 1}\r\n\r\n{\"hp\": 2.0}";
    assert_eq!(
        output(&["render", &template, "--rows", "-", "--var", "name=港"], rows),
        "\"Mara \\\"1\\\"\\n\"\n\"港 \\\"2.0\\\"\\n\"\n"
    );
    assert_eq!(output(&["eval", "[hp > 1, hp]", "--names", "--rows", "-"], rows), "[false,1]\n[true,2.0]\n");
    assert_eq!(output(&["eval", "1", "--rows", "-"], ""), "");
}

#[test]
fn order_and_dice_depend_neither_on_jobs_nor_on_blank_lines() {
    let rows = |end: &str| (0..30_000).map(|n| format!("{{\"n\": {n}}}{end}")).collect::<String>();
    let arguments = ["eval", "[vars['n'], random.random()]", "--seed", "7", "--rows", "-", "--jobs"];
    let expected = output(&[&arguments[..], &["1"]].concat(), rows("\n"));
    assert_eq!(output(&[&arguments[..], &["5"]].concat(), rows("\n\n")), expected);
    let rolls: std::collections::HashSet<_> = expected.lines().map(|line| line.split_once(',').unwrap().1).collect();
    assert!(rolls.len() == 30_000 && expected.lines().last().unwrap().starts_with("[29999,"));
}

#[test]
fn the_first_row_that_fails_is_named_after_all_before_it_are_printed() {
    let rows: String = (1..=40_000).map(|line| format!("{{\"n\": {}}}\n", line % 15_000)).collect();
    for jobs in ["1", "4"] {
        let arguments = ["eval", "1 // vars['n']", "--rows", "-", "--jobs", jobs];
        let (status, stdout, stderr) = run(&arguments, &rows);
        assert_eq!((status, stdout.lines().count()), (1, 14_999));
        assert!(stderr.contains("ZeroDivisionError") && stderr.contains("line 15000 of <stdin>"), "{stderr}");
        let (status, stdout, stderr) = run(&[&arguments[..], &["--on-error", "null"]].concat(), &rows);
        assert_eq!((status, stdout.lines().count(), stdout.matches("null").count()), (0, 40_000, 2));
        assert!(stderr.contains("gave null: 2; the first is on line 15000"), "{stderr}");
    }
}

#[test]
fn input_of_another_kind_gets_a_message_that_shows_the_way() {
    for (input, advice) in [
        (&b"name,hp\nMara,1\n"[..], "polars.read_csv"),
        (b"PAR1\x15\x00\xff", "polars.read_parquet"),
        (b"[{\"a\": 1}]", "JSON list"),
        (b"{}\n7\n", "line 2 of <stdin>: a row must be a JSON object"),
        (b"{}\n\n{\"a\":\n", "line 3 of <stdin>: not valid JSON"),
    ] {
        let (status, _, stderr) = run(&["eval", "1", "--rows", "-"], input);
        assert!(status == 2 && stderr.contains(advice), "{stderr}");
    }
    for arguments in [
        &["render", "--rows", "-"][..],
        &["render", "examples/preset.json", "--rows", "-"],
        &["render", "examples/prompt.txt", "--rows", "-", "--card", "examples/card.json"],
        &["eval", "1", "--jobs", "2"],
    ] {
        assert_eq!(run(arguments, "{}").0, 2, "{arguments:?}");
    }
}
