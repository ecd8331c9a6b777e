//! A generated SillyTavern preset of real size, warm, beside minijinja: `cargo bench --bench preset`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use hognose::{Dialect, Engine, Preset, Request, Variables};
use serde_json::json;

const PROSE: &str = "Let the scene move at the pace of its people, and keep <b>each voice</b> apart from the others. ";

/// The prompts of a preset `scale` times as large as a real one, each in both languages. Most set variables between a
/// comment and a `trim`, and the later ones print them.
fn prompts(scale: usize) -> Vec<(String, String)> {
    let (mut prompts, prose) = (Vec::new(), |count| PROSE.repeat(count));
    for first in (0..370 * scale).step_by(10) {
        let names = || (first..first + 10).map(|n| format!("option_{n}"));
        let value = prose(2) + "End.";
        let ours = names().map(|name| format!("{{{{setvar::{name}::{value}}}}}\n")).collect::<String>();
        let theirs = names().map(|name| format!("{{% set {name} = '{value}' -%}}\n")).collect::<String>();
        prompts.push((format!("{{{{// {PROSE}}}}}\n{ours}{{{{trim}}}}"), format!("{{# {PROSE} -#}}\n{theirs}")));
    }
    for first in (0..370 * scale).step_by(10) {
        let both = |ours: &str, theirs: &str| [ours.to_owned(), theirs.to_owned()];
        let mut pieces = vec![
            both(&prose(12), &prose(12)),
            both("<user> and {{char}}. ", "{{ user_name }} and {{ character_name }}. "),
        ];
        pieces.extend(
            (first..first + 4)
                .map(|n| both(&format!("{{{{getvar::option_{n}}}}}\n"), &format!("{{{{ option_{n} }}}}\n"))),
        );
        pieces.push(both(
            &format!("{{{{if .option_{first}}}}}Yes.{{{{else}}}}No.{{{{/if}}}}"),
            &format!("{{% if option_{first} %}}Yes.{{% else %}}No.{{% endif %}}"),
        ));
        prompts.push(pieces.into_iter().map(|[ours, theirs]| (ours, theirs)).unzip());
    }
    prompts
}

/// The least mean time of each, in microseconds, over slices that take turns.
fn race<const N: usize>(runs: [&dyn Fn(); N]) -> [f64; N] {
    let mut least = [f64::MAX; N];
    for _ in 0..60 {
        for (run, least) in runs.iter().zip(&mut least) {
            let (started, mut count) = (Instant::now(), 0.0);
            while started.elapsed() < Duration::from_millis(5) {
                run();
                count += 1.0;
            }
            *least = least.min(started.elapsed().as_secs_f64() * 1e6 / count);
        }
    }
    least
}

fn measure(scale: usize) -> [f64; 3] {
    let (prompts, table) = (prompts(scale), json!({"user_name": "Mara", "character_name": "Ilse"}));
    let (ours, theirs): (String, String) = prompts.iter().cloned().unzip();
    let (engine, variables) =
        (Engine::builder().dialect(Dialect::SillyTavern).build(), Variables::from_serialize(&table).unwrap());
    let (environment, context) =
        (minijinja::Environment::new(), minijinja::Value::from(minijinja::value::Serde(&table)));
    let (template, jinja) = (engine.template(&ours).unwrap(), environment.template_from_str(&theirs).unwrap());
    let listed: Vec<_> = prompts
        .iter()
        .enumerate()
        .map(|(n, (text, _))| json!({"identifier": n, "content": text, "system_prompt": false, "enabled": true}))
        .collect();
    let file = json!({"prompts": listed, "prompt_order": [{"order": listed}]}).to_string();
    let preset =
        engine.prepare(&Request::preset(&Preset::read(file.as_bytes()).unwrap()).variables(&variables)).unwrap();

    let (expected, mut messages) = (jinja.render(context.clone()).unwrap(), String::new());
    preset.run(|text| messages += &text).unwrap();
    assert!(template.render(&variables).unwrap() == expected && messages == expected, "the engines disagree");
    let times = race([
        &|| drop(black_box(template.render(&variables))),
        &|| drop(preset.run(|text| drop(black_box(text)))),
        &|| drop(black_box(jinja.render(context.clone()))),
    ]);
    let (macros, [template, preset, jinja]) = (ours.matches("{{").count() + ours.matches("<user>").count(), times);
    println!("{} KB, {macros} macros, {} variables:", ours.len() / 1000, 370 * scale);
    println!("  as one template {template:.1} µs, as a preset {preset:.1} µs, minijinja {jinja:.1} µs");
    times
}

fn main() {
    let (small, large) = (measure(1), measure(10));
    println!(
        "Ten times the size costs {:.1}x as one template, and {:.1}x as a preset.",
        large[0] / small[0],
        large[1] / small[1]
    );
}
