//! The workloads as minijinja's users would write them.

use minijinja::value::Value;
use minijinja::{Environment, Error};

/// An environment with the one filter that the workloads need and minijinja lacks.
pub fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    let clock = regex::Regex::new(r"(\d+):(\d+)").unwrap();
    environment.add_filter("respell_times", move |text: &str, with: &str| {
        Ok::<Value, Error>(clock.replace_all(text, with).as_ref().into())
    });
    environment
}

/// The template for a workload, whose own source is `source`.
pub fn translate(name: &str, source: &str, variables: &serde_json::Value) -> String {
    match name {
        "arith" => "{{ (hp * 100 // max_hp + level * 3 - 7) % 50 }}".into(),
        "condition" => "{{ hp < max_hp / 2 and level >= 5 and mood != 'calm' }}".into(),
        "path" => "{{ 'close' if stats.trust[0] >= 30 else 'distant' }}".into(),
        "fstring" => "{{ user_name }} has {{ hp }}/{{ max_hp }} HP in {{ stats.place.town }}".into(),
        "builtins" => "{{ stats.dice|max + stats.dice|sum + mood|length + gold|int }}".into(),
        "statements" => {
            "{% set hp = hp - 15 %}{% if hp <= 0 %}{% set state = 'down' %}{% elif hp < 30 %}{% set state = 'hurt' %}\
             {% else %}{% set state = 'fine' %}{% endif %}{{ state }}:{{ hp }}"
                .into()
        }
        "regex" => "{{ chat_last_user_message|respell_times('${1}h${2}') }}".into(),
        "keywords" => "{{ 'true' if 'smuggler' in chat_history_text or 'tariff' in chat_history_text \
             or 'lighthouse' in chat_history_text else 'false' }}"
            .into(),
        _ => from_macros(source, variables),
    }
}

/// minijinja does not scan what it prints, so the two card fields that hold macros are spliced in beforehand.
fn from_macros(source: &str, variables: &serde_json::Value) -> String {
    let field = |name: &str| variables[name].as_str().unwrap();
    let spliced = source
        .replace("{{description}}", field("character_description"))
        .replace("{{scenario}}", field("scenario_description"));
    let rules = [
        (r"\{\{upper:\{\{getvar:(\w+)\}\}\}\}", "{{ $1|upper }}"),
        (r"\{\{getvar:([\w.]+)\}\}", "{{ $1 }}"),
        (r"\{\{setvar:(\w+)::(\w+)\}\}", "{% set $1 = '$2' %}"),
        (r"\{\{python:(.*?)getvar\('(.*?)'\)(.*?)\}\}", "{{ $1$2$3 }}"),
        (r"\{\{//(.*?)\}\}", "{#$1 #}"),
        (r"\{\{newline\}\}", "\n"),
        (r"\{\{char\}\}", "{{ character_name }}"),
        (r"\{\{user\}\}", "{{ user_name }}"),
        (r"\{\{personality\}\}", "{{ character_personality }}"),
        (r"\{\{persona\}\}", "{{ persona_description }}"),
    ];
    let translated =
        rules.iter().fold(spliced, |text, (from, to)| regex::Regex::new(from).unwrap().replace_all(&text, *to).into());
    // minijinja drops one final newline.
    if translated.ends_with('\n') { translated + "\n" } else { translated }
}
