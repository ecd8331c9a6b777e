//! A lean run against the full one, over seeded random code. They are here because only the crate can tell which ran.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::data::Content;
use crate::{Dialect, Engine, Field, Kind, Limits, Options, PathStep, Row, Value, Variables};

const TABLE: &str = r#"{"n": 7, "zero": 0, "minus": -3, "huge": 9007199254740993, "most": 9223372036854775807, "x": 2.5,
    "tiny": 1e-7, "t": true, "f": false, "none": null, "s": "wary", "empty": "", "digits": " 12", "word": "渡口 aΣß\u3000", "key": "k",
    "off": "OFF", "brace": "\\{ {{trim}}", "edge": " a ", "ref": ".t", "a.b": 1, "user_name": "Mara", "date": "today",
    "a_name_that_is_much_too_long_to_have_an_address_of_its_own": 4, "loop": {"index": 9, "other": 1},
    "l": [3, 1.5, 2], "ints": [4, true, 6, 1, 5], "names": ["a", "", "港"], "words": ["a", "wary", null], "rows": [{"k": 1}, {"k": "v"}],
    "d": {"k": 5, "a": {"b": "deep"}, "a.b": 2, "0": "text"}}"#;

/// Each is a list of choices, which `¦` separates. A capital between `«` and `»` stands for one more choice from that list.
const GRAMMAR: [(&str, &str); 7] = [
    (
        "N",
        "n¦n¦n¦zero¦minus¦huge¦most¦x¦x¦tiny¦t¦f¦none¦s¦s¦empty¦digits¦word¦key¦off¦brace¦edge¦ref¦l¦ints¦words¦d¦nope¦item¦date",
    ),
    (
        "P",
        "«N»¦«N»¦«N»¦«N»¦d.k¦d.a.b¦l[0]¦ints[4]¦l[-1]¦rows[1].k¦item.k¦loop.index¦loop.last¦loop.first¦loop.index0¦loop.other¦\
        a_name_that_is_much_too_long_to_have_an_address_of_its_own",
    ),
    ("O", "+¦+¦-¦*¦/¦//¦%¦&¦>>¦<¦<=¦==¦==¦!=¦>¦and¦or¦in¦not in¦is¦is not"),
    (
        "E",
        "«P»¦«P»¦«P»¦«P»¦«P»¦«P»¦n¦x¦s¦2¦0¦1.5¦'a'¦'wary'¦None¦True¦(«E» «O» «E»)¦(«E» «O» «E»)¦(«P» «O» 3)¦(«P» «O» 'wary')¦\
        (not «E»)¦-«P»¦(«E» if «E» else «E»)¦(0 < «P» <= «P»)¦(«E» in (7, 'wary', None, 2.5))¦(«P» not in [«P», 1])¦len(«P»)¦\
        abs(«P»)¦min(«P»)¦max(«E», «P»)¦sum(«P»)¦str(«E»)¦int(«P»)¦float(«P»)¦bool(«P»)¦round(«P»)¦round(«P», 1)¦\
        f'{«P»}-{«P»}'¦f'{«P»:>6}'¦f'{«P»:.2f}'¦('«P»' in vars)¦vars['«P»']¦vars['d.' + «N»]¦vars[f'l[{«N»}]']¦d[«N»]¦s.title()¦\
        («E»).upper()¦«P».lower()¦(«E»).strip()¦«N».strip().upper()¦«P».startswith('w')¦«P».endswith(«P»)¦«N».get('k')¦d.get('z', «P»)¦\
        d.get(«N»)¦«N».join(«N»)¦', '.join(names)¦s.startswith(s.title())¦s.find(s.strip(«N»))¦\
        math.floor(«P»)¦math.ceil(«P»)¦math.sqrt(«P»)¦(«P» ** 2)¦(«N» ** minus)¦(x ** «N»)¦(n ** x)¦('#' * «N»)¦(«N» * n)",
    ),
    (
        "C",
        "«E»¦«E»¦(«E» «O» «E»)¦a = «E»; a += «P»; result = a¦vars['«N»'] = «E»; result = «P»¦setvar('n', «E»); result = n¦\
        if «E»: result = «E»¦len = «P»; result = len¦vars['d.k'] = 1; result = d.k",
    ),
    (
        "T",
        "text ¦港¦«T»«T»¦«T»«T»¦{{«P»}}¦{{«P»}}¦{{(«E»)}}¦{{user}}¦{{time}}¦{{getvar:«P»}}¦{{setvar:«N»:w}}¦{{python:«C»}}¦\
        {{#if «E»}}«T»{{else}}«T»{{/if}}¦{{#each item in rows}}«T»«T»{{/each}}¦{{#each n in ints}}«T»{{/each}}¦\
        {{#each loop in «N»}}«T»{{/each}}¦{{upper:a}}",
    ),
    (
        "S",
        "text¦a ¦\\{¦«S»«S»¦«S»«S»¦«S»«S»¦{{user}}¦{{char}}¦{{.«N»}}¦{{.«N»}}¦{{getvar::a.b}}¦{{setvar::«N»::w}}¦{{setvar::n:: 5}}¦\
        {{setvar::user_name::w}}¦{{if .«N»}}«S»{{else}}«S»{{/if}}¦{{if !.«N»}}«S»{{/if}}¦{{if {{.«N»}}}}«S»{{/if}}¦\
        {{if {{.«N» < 7}}}}«S»{{/if}}¦{{if {{.«N» == wary}}}}«S»{{/if}}¦{{if {{.«N» != 7}}}}«S»{{/if}}¦{{trim}}",
    ),
];

fn expanded(symbol: &str, depth: usize, dice: &mut Xoshiro256PlusPlus) -> String {
    let (_, choices) = GRAMMAR.iter().find(|(name, _)| *name == symbol).unwrap();
    let choices: Vec<_> = choices.split('¦').collect();
    let choice = if depth > 6 { choices[0] } else { choices.choose(dice).unwrap() };
    let parts = choice.split(['«', '»']).enumerate();
    parts.map(|(at, part)| if at % 2 == 1 { expanded(part, depth + 1, dice) } else { part.into() }).collect()
}

/// What a host would put in the slot of each path.
fn values_at(paths: Vec<Vec<PathStep>>, table: &Variables) -> Vec<Option<Value>> {
    let child = |value: Value, step: &PathStep| match *step {
        PathStep::Key(key) => value.get(key),
        PathStep::Index(index) => value.items()?.nth(index.try_into().ok()?),
    };
    paths.iter().map(|path| path.iter().try_fold(table.as_value().clone(), child)).collect()
}

fn fields(values: &[Option<Value>]) -> Vec<Field<'_>> {
    let field = |value| match value {
        None => Field::UNREAD,
        Some(value) if let Some(text) = Value::as_str(value) => text.into(),
        Some(value) if matches!(value.kind(), Kind::List | Kind::Object) => Field::UNREAD,
        Some(value) => Field(Content::Scalar(value.root)),
    };
    values.iter().map(Option::as_ref).map(field).collect()
}

#[test]
fn whatever_a_lean_run_gives_a_full_run_gives() {
    let count: usize = std::env::var("LEAN_CASES").map_or(12_000, |count| count.parse().unwrap());
    let engine = Engine::builder().names(true).extended(true).clock("2026-01-02T03:04:05Z".parse().unwrap()).build();
    let often_used = Variables::from_json(TABLE).unwrap();
    let mut dice = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    // Options that have limits of their own rule a lean run out.
    let full = Options::new().limits(Limits::new());
    let any = Options::new();
    let mut lean_counts = [0; 3];
    for _ in 0..count {
        let kind = dice.random_range(0..3);
        let source = expanded(["C", "T", "S"][kind], 0, &mut dice);
        let fresh = Variables::from_json(TABLE).unwrap();
        if kind == 0 {
            let Ok(program) = engine.compile(&source) else { continue };
            let values = values_at(program.paths(), &fresh);
            let fields = fields(&values);
            let lean = program.0.lean_for_table(&any);
            let expected = (program.eval_with(&fresh, &full), program.value_with(&fresh, &full));
            for row in [Row::new(&often_used), Row::new(&fresh), Row::of_fields(&fields, &fresh)] {
                assert_eq!((program.eval_row(&row, &any), program.value_of_row(&row, &any)), expected, "{source}");
                let tried = lean.and(program.0.lean_for(&row, &any));
                lean_counts[kind] += usize::from(tried.and_then(|(lean, given)| lean.result_text(given)).is_some());
            }
        } else {
            let dialect = if kind == 1 { Dialect::Standard } else { Dialect::SillyTavern };
            let Ok(template) = engine.template_in(dialect, &source) else { continue };
            let values = values_at(template.paths(), &fresh);
            let fields = fields(&values);
            let lean = template.0.lean_for_table(&any);
            let expected = template.render_with(&fresh, &full).map(|text| format!("{{ {text}"));
            for row in [Row::new(&often_used), Row::new(&fresh), Row::of_fields(&fields, &fresh)] {
                let mut out = String::from("{ ");
                assert_eq!(template.render_row(&mut out, &row, &any).map(|()| out), expected, "{source}");
                let tried = lean.and(template.0.lean_for(&row, &any));
                let rendered = tried.and_then(|(lean, given)| lean.render(given, &mut String::new()));
                lean_counts[kind] += usize::from(rendered.is_some());
            }
        }
    }
    assert!(lean_counts.iter().all(|&lean_count| lean_count > count / 4), "{lean_counts:?}");
}

#[test]
fn the_least_limits_that_allow_a_lean_run_hold_all_that_it_does() {
    let engine = Engine::builder()
        .limits(Limits::new().instructions(1 << 17).memory_bytes(4 << 20))
        .names(true)
        .extended(true)
        .build();
    let nested = format!("{}{{{{.s}}}}{}", "{{if .t}}a".repeat(9), "a{{/if}}".repeat(9));
    for (dialect, source) in [
        (Dialect::Standard, "{{#each n in l}}{{s}}{{/each}}"),
        (Dialect::Standard, "{{#each n in l}}{{s + s == s + s}}{{'ab' in s}}{{len(s)}}{{/each}}"),
        (Dialect::Standard, "{{#each n in l}}{{#each m in l}}{{n / 3}}{{/each}}{{/each}}"),
        (Dialect::Standard, "{{#each n in l}}{{python:vars['w'] = s}}{{#if s in l or f'{s}' > s}}{{/if}}{{/each}}"),
        (
            Dialect::Standard,
            "{{#each n in l}}{{s.upper().lower().strip().endswith('a')}}{{'-' * n}}{{n ** 63}}{{/each}}",
        ),
        (Dialect::Standard, "{{#each n in l}}{{s.startswith(s)}}{{/each}}"),
        (Dialect::SillyTavern, &nested),
    ] {
        let template = engine.template_in(dialect, source).unwrap();
        assert!(template.0.lean_for_table(&Options::new()).is_some(), "{source}");
        for (items, bytes) in (0..14).flat_map(|items| (0..23).step_by(2).map(move |bytes| (1 << items, 1 << bytes))) {
            let table = [("l", Value::from(vec![1; items])), ("s", "a".repeat(bytes).into()), ("t", true.into())];
            let table: Variables = table.into_iter().collect();
            let full = template.render_with(&table, &Options::new().limits(Limits::new()));
            assert!(template.render(&table) == full, "{source}");
        }
    }
}
