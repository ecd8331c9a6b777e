//! What the fuzz targets share. Each passes if nothing panics, hangs or exhausts memory, and its own checks hold.

use std::sync::LazyLock;
use std::time::Duration;

use hognose::{
    Card, Chat, Engine, EngineBuilder, ErrorKind, Limits, Options, Preset, Request, Response, Value, Variables,
};

/// Small limits, so that many inputs are tried. Only the instruction count ends a run, so findings repeat.
pub fn builder() -> EngineBuilder {
    let limits = Limits::new().instructions(50_000).memory_bytes(1 << 20).timeout(Duration::MAX);
    Engine::builder().limits(limits).seed(1).clock("2024-02-29T23:05:09+08:00".parse().unwrap())
}

pub static ENGINE: LazyLock<Engine> = LazyLock::new(|| builder().build());

pub static VARIABLES: LazyLock<Variables> = LazyLock::new(|| {
    let table = r#"{"n": 7, "f": 2.5, "s": "Fjörd 港", "l": [3, [1], null], "o": {"k": [1, {"z": "}}"}]}, "b": "{", "c": ":",
        "user_name": "Mara", "character_description": "{{user}} <<", "m": "{{setvar:n:0}}", "chat_history_text": "a b"}"#;
    Variables::from_json(table).unwrap()
});

/// A chat whose name and text are full of macros.
pub static CHAT: LazyLock<Chat> = LazyLock::new(|| {
    let history = Value::from_json(r#"[{"role": "user", "content": " {{setvar::n::0}}, {{trim}} 港::{{"}]"#).unwrap();
    Chat::new().user("}}<char>").history(&history).unwrap()
});

/// Runs `code` with the input, cut at its first two line breaks, in the variables `x`, `y` and `z`.
pub fn run_on(code: &str, input: &str) -> Response {
    let mut parts = input.splitn(3, '\n');
    let variables = ["x", "y", "z"]
        .iter()
        .fold(VARIABLES.clone(), |table, name| table.with(name, parts.next().unwrap_or("")).unwrap());
    ENGINE.respond(&hognose::Request::code(code).variables(&variables))
}

pub fn hit_limit(response: &Response) -> bool {
    response.error().is_some_and(|error| error.kind() == ErrorKind::Limit)
}

/// The response is JSON, and each diagnostic points into `source`.
pub fn check(response: &Response, source: &str) {
    Value::from_json(&response.clone().without_variables().to_json()).unwrap();
    response.variables();
    assert!(response.diagnostics().iter().all(|problem| source.get(problem.span().unwrap()).is_some()));
}

/// Builds the example preset's prompt for `chat`, with and without its explanation, which must not change it.
pub fn build_prompt(chat: &Chat) {
    static PRESET: LazyLock<Preset> =
        LazyLock::new(|| Preset::read(include_bytes!("../../examples/preset.json")).unwrap());
    let plain = ENGINE.respond(&Request::prompt(&PRESET, chat));
    let explained = ENGINE.respond(&Request::prompt(&PRESET, chat).options(Options::new().explain(true)));
    Value::from_json(&explained.to_json()).unwrap();
    assert!(hit_limit(&plain) || hit_limit(&explained) || plain.messages() == explained.messages());
    drop(chat.next(&ENGINE, &PRESET, &plain, "Ilse: <think> {{user}}\nUser: 港"));
}

/// A card in a wrapping must read as the same card does alone.
pub fn check_wrapped(json: &[u8], wrapped: &[u8]) {
    // An archive may follow anything, even a brace.
    let holds_an_archive = json.windows(4).any(|signature| signature == b"PK\x03\x04");
    if json.starts_with(b"{")
        && !holds_an_archive
        && let Ok(card) = Card::read(json)
    {
        assert_eq!(Card::read(wrapped).unwrap().name(), card.name());
    }
}
