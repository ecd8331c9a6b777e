//! What a request costs over a compiled run, and what a history that is never read adds: `cargo bench --bench requests`.

mod race;

use std::hint::black_box;

use hognose::{Chat, Dialect, Engine, Request, Value, Variables};
use race::race;
use serde_json::json;

const PROSE: &str = "The rain had not let up since morning, and the lamps along the quay were already lit. ";

const CODE: [(&str, &str); 3] = [
    ("a sum", "vars['hit_points'] + vars['armour_class'] * 2"),
    ("an f-string", "f\"{vars['character_name']} has {vars['hit_points']} of {vars['player_stats.most_hit_points']}\""),
    ("a write", "vars['hit_points'] = vars['hit_points'] - 3\nresult = vars['hit_points']"),
];

/// A name, and the same template in the `standard` and the `sillytavern` dialect.
fn templates() -> Vec<(&'static str, [String; 2])> {
    let same = |text: String| [text.clone(), text];
    vec![
        ("no macros", same(PROSE.repeat(3))),
        ("two names", same("{{char}} turns to {{user}} and smiles.".into())),
        (
            "variables in prose",
            ["getvar:", "getvar::"].map(|read| {
                format!("{PROSE}It is {{{{{read}current_weather}}}} in {{{{{read}current_location}}}}. ").repeat(6)
            }),
        ),
        (
            "writes",
            [
                "{{setvar:current_mood::wary}}{{addvar:hit_points::2}}{{getvar:current_mood}} at {{getvar:hit_points}}"
                    .into(),
                "{{setvar::current_mood::wary}}{{addvar::hit_points::2}}{{.current_mood}} at {{.hit_points}}".into(),
            ],
        ),
        (
            "a condition",
            [
                "{{#if is_wounded}}hurt{{else}}well{{/if}} in {{current_location}}".into(),
                "{{if .is_wounded}}hurt{{else}}well{{/if}} in {{.current_location}}".into(),
            ],
        ),
    ]
}

fn variables() -> Variables {
    let table = json!({
        "user_name": "Mara", "character_name": "Ilse", "hit_points": 42, "armour_class": 15, "is_wounded": true,
        "current_weather": "raining", "current_location": "the harbour", "player_stats": {"most_hit_points": 60},
    });
    Variables::from_serialize(&table).unwrap()
}

fn chat() -> Chat {
    let message =
        |n: usize| json!({"role": if n.is_multiple_of(2) { "user" } else { "assistant" }, "content": PROSE.repeat(4)});
    Chat::new().history(&Value::from_serialize(&(0..200).map(message).collect::<Vec<_>>()).unwrap()).unwrap()
}

/// `short` is the compiled run that gives only the text, and `whole` is the one that gives a response.
fn measure(name: &str, dialect: Dialect, request: &Request, short: &dyn Fn(), whole: &dyn Fn()) {
    let engine = Engine::builder().dialect(dialect).build();
    let with_history = request.clone().chat(&chat());
    let response = engine.respond(request);
    assert!(response.error().is_none() && response.diagnostics().is_empty(), "{name} fails");
    let [short, whole, plain, history] =
        race([short, whole, &|| drop(black_box(engine.respond(black_box(request)))), &|| {
            drop(black_box(engine.respond(black_box(&with_history))))
        }]);
    let more = |time: f64| (time / plain - 1.0) * 100.0;
    println!("| {name} | {short:.0} | {whole:.0} | {plain:.0} | {:.0} | {:+.0}% |", 1.5 * short + 100.0, more(history));
}

fn main() {
    println!(
        "| Work (ns) | Compiled, text only | Compiled, a response | Request | 1.5 × text only + 100 | With a history |"
    );
    println!("|---|---:|---:|---:|---:|---:|");
    let (engine, variables) = (Engine::new(), variables());
    for (name, code) in CODE {
        let program = engine.compile(code).unwrap();
        measure(
            &format!("code, {name}"),
            Dialect::Standard,
            &Request::code(code).variables(&variables),
            &|| drop(black_box(program.eval(black_box(&variables)))),
            &|| drop(black_box(program.run(black_box(&variables)))),
        );
    }
    for (at, (label, dialect)) in
        [("standard", Dialect::Standard), ("sillytavern", Dialect::SillyTavern)].into_iter().enumerate()
    {
        for (name, texts) in templates() {
            let template = engine.template_in(dialect, &texts[at]).unwrap();
            measure(
                &format!("`{label}`, {name}"),
                dialect,
                &Request::text(&texts[at]).variables(&variables),
                &|| drop(black_box(template.render(black_box(&variables)))),
                &|| drop(black_box(template.run(black_box(&variables)))),
            );
        }
    }
}
