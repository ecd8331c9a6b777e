//! One run of the playground, with all that its page shows. The shape is private to that page.

use std::ops::Range;
use std::time::Instant;

use base64::Engine as _;
use hognose::{
    Cancel, Card, Chat, Checker, Dialect, Engine, Error, ErrorKind, File, Options, Request, Response, Value, Variables,
};
use serde_json::{Value as Json, json};

const SHOWN_BYTES: usize = 500_000;
const SHOWN_ITEMS: usize = 200;

fn clipped(text: &str, most: usize) -> String {
    let end = text.floor_char_boundary(most);
    if end == text.len() { text.into() } else { format!("{}… ({} more bytes)", &text[..end], text.len() - end) }
}

/// A problem, and its place in the editor's text or in a file's field.
struct Problem<'p> {
    severity: String,
    message: String,
    help: Option<&'p str>,
    field: Option<(&'p str, &'p str)>,
    place: Option<(Range<usize>, usize, usize)>,
}

impl<'p> Problem<'p> {
    fn of(error: &'p Error) -> Self {
        let place =
            error.span().zip(error.line().zip(error.column())).map(|(span, (line, column))| (span, line, column));
        Self {
            severity: "error".into(),
            message: error.to_string(),
            help: error.help(),
            field: error.field().zip(error.field_text()),
            place,
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let spans = self.place.as_ref().zip(other.place.as_ref());
        self.field == other.field
            && spans.is_some_and(|((a, ..), (b, ..))| a == b || a.start < b.end && b.start < a.end)
    }

    fn to_json(&self, source: &str) -> Json {
        let mut shown = json!({"severity": self.severity, "message": self.message, "help": self.help});
        if let Some((span, line, column)) = &self.place {
            // The page counts in UTF-16.
            let offset = |at| source.get(..at).unwrap_or(source).encode_utf16().count();
            let place = format!("line {line}, column {column}");
            match self.field {
                Some((name, text)) => {
                    shown["place"] = format!("{name}, {place}").into();
                    shown["excerpt"] = clipped(text.get(span.clone()).unwrap_or_default(), 200).into();
                }
                None => (shown["place"], shown["span"]) = (place.into(), json!([offset(span.start), offset(span.end)])),
            }
        }
        shown
    }
}

fn changes(before: &Variables, after: &Variables, prefix: &str) -> Vec<Json> {
    let names = |table: &Variables| {
        table.as_value().entries().into_iter().flatten().map(|(name, _)| name.to_owned()).collect::<Vec<_>>()
    };
    let all = names(after).into_iter().chain(names(before).into_iter().filter(|name| after.get(name).is_none()));
    let shown = |value: Option<Value>| value.map(|value| clipped(&value.to_string(), 2000));
    let row = |name: String| json!({"name": clipped(&format!("{prefix}{name}"), 200), "before": shown(before.get(&name)), "after": shown(after.get(&name))});
    all.filter(|name| before.get(name) != after.get(name)).take(SHOWN_ITEMS).map(row).collect()
}

fn output(response: &Response) -> String {
    let text =
        response.messages().map_or_else(|| response.text().into(), |messages| crate::render::readable(&messages, true));
    clipped(&text, SHOWN_BYTES)
}

pub fn run(engine: &Engine, input: &Value, cancel: &Cancel) -> Json {
    let text = |name| input.get(name).as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
    let refused = |what: &str, error: Error| json!({"problems": [{"severity": "error", "message": format!("{what}: {}", error.message())}]});
    let read_card = |encoded: String| {
        let bytes = base64::engine::general_purpose::STANDARD.decode(encoded);
        Card::read(&bytes.map_err(|cause| Error::new(ErrorKind::Request, cause))?)
    };
    let (source, table, is_code) = (text("source"), text("variables"), text("mode") == "code");
    let variables = if table.trim().is_empty() { Ok(Variables::new()) } else { Variables::from_json(&table) };
    let card = Some(text("card")).filter(|card| !card.is_empty() && !is_code).map(read_card).transpose();
    let file = (!is_code).then(|| File::read(source.as_bytes())).transpose();
    match (variables, card, file) {
        (Err(error), ..) => refused("Variables", error),
        (_, Err(error), _) => refused("Card", error),
        (.., Err(error)) => refused("Source", error),
        (Ok(variables), Ok(Some(card)), _) if source.trim().is_empty() => {
            show(engine, &source, Some(File::Card(card)), None, &variables, None, cancel)
        }
        (Ok(variables), Ok(card), Ok(file)) => {
            show(engine, &source, file, card, &variables, text("mode").parse().ok(), cancel)
        }
    }
}

/// Without a file, the source is code.
fn show(
    engine: &Engine,
    source: &str,
    file: Option<File>,
    card: Option<Card>,
    variables: &Variables,
    dialect: Option<Dialect>,
    cancel: &Cancel,
) -> Json {
    let is_template = matches!(file, Some(File::Template(_)));
    let dialect = dialect.filter(|_| is_template);
    let options = dialect.into_iter().fold(Options::new().cancel_on(cancel), Options::dialect);
    let asked = |request: Request| {
        let card = if let Some(File::Card(own)) = &file { Some(own) } else { card.as_ref() };
        let has_chat = card.is_some() || matches!(file, Some(File::Preset(_)));
        let request = if has_chat { request.chat(&card.into_iter().fold(Chat::new(), Chat::card)) } else { request };
        engine.respond(&request.variables(variables).options(options.clone()))
    };
    // A card fills variables, which are no changes of the run's.
    let before = asked(Request::text(""));
    let started = Instant::now();
    let response = asked(file.as_ref().map_or_else(|| Request::code(source), Request::file));
    let time = started.elapsed();

    let checker = dialect.into_iter().fold(engine.checker().given(&before.variables()), Checker::dialect);
    let report = file.as_ref().map_or_else(|| checker.code(source), |file| checker.file(file)).ok();
    let fatal = response.error().filter(|error| !response.diagnostics().contains(error));
    let mut problems: Vec<_> =
        fatal.into_iter().chain(response.diagnostics()).take(SHOWN_ITEMS).map(Problem::of).collect();
    let findings = report.iter().flat_map(|report| report.findings()).take(SHOWN_ITEMS).map(|finding| Problem {
        severity: finding.severity().to_string(),
        message: finding.message().into(),
        help: finding.help(),
        field: finding.field().zip(finding.field_text()),
        place: Some((finding.span(), finding.line(), finding.column())),
    });
    problems
        .extend(findings.filter(|finding| !problems.iter().any(|known| known.overlaps(finding))).collect::<Vec<_>>());

    let bytecode = match &file {
        None => engine.compile(source).map(|program| program.disassemble()).ok(),
        Some(_) => {
            dialect.and_then(|dialect| engine.template_in(dialect, source).ok()).map(|template| template.disassemble())
        }
    };
    let mut changed = changes(&before.variables(), &response.variables(), "");
    changed.extend(changes(&before.globals().unwrap_or_default(), &response.globals().unwrap_or_default(), "$"));
    let (kind, unapplied) = match &file {
        Some(File::Preset(preset)) => ("preset", preset.unapplied()),
        Some(File::Card(card)) => ("card", card.unapplied()),
        _ => ("", &[][..]),
    };
    json!({
        "output": output(&response),
        "kind": kind,
        "unapplied": unapplied,
        "problems": problems.iter().map(|problem| problem.to_json(source)).collect::<Vec<_>>(),
        "changed": changed,
        "bytecode": clipped(&bytecode.unwrap_or_default(), SHOWN_BYTES),
        "cost": {"instructions": response.usage().instructions, "bytes": response.usage().peak_memory_bytes, "microseconds": time.as_micros() as u64},
    })
}
