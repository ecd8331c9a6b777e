//! Messages for people: the source line, a caret, and what to write instead.

use std::io::{self, IsTerminal, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use hognose::{Error, Finding, Severity};

/// How much of a line is kept on each side of a caret. The renderer then fits that to the screen.
const CONTEXT_BYTES: usize = 1024;

/// Writes to standard output.
pub fn print(text: &str, end: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.write_all(end.as_bytes())?;
    out.flush()
}

fn rendered(group: Group, stream: &impl IsTerminal) -> String {
    let in_colour = stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if in_colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}

fn warn(group: Group) {
    // If standard error is gone, there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{}", rendered(group, &io::stderr()));
}

/// Keeps a user's text from moving the cursor or recolouring the terminal.
pub fn harmless(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

pub fn plain_error(message: &str) {
    warn(Group::with_title(Level::ERROR.primary_title(harmless(message))));
}

pub fn note(message: &str) {
    warn(Group::with_title(Level::NOTE.primary_title(message)));
}

fn level(severity: Severity) -> Level<'static> {
    if severity == Severity::Error { Level::ERROR } else { Level::WARNING }
}

/// The name and the text of a file, or of the prompt or field in it.
fn part<'s>(name: &str, source: &'s str, field: Option<(&str, &'s str)>) -> (String, &'s str) {
    field.map_or((harmless(name), source), |(field, text)| (harmless(&format!("{name}[{field}]")), text))
}

/// Shows a problem at its place in `source`, which is called `name`.
pub fn problem(severity: Severity, problem: &Error, name: &str, source: &str) {
    let mut group = Group::with_title(level(severity).primary_title(harmless(&problem.to_string())));
    if let (Some(span), Some(line), Some(column)) = (problem.span(), problem.line(), problem.column()) {
        group = with_caret(group, part(name, source, problem.field().zip(problem.field_text())), span, line, column);
    }
    warn(group.elements(problem.help().map(|help| Level::HELP.message(harmless(help)))));
}

/// A finding at its place, for standard output.
pub fn finding(finding: &Finding, name: &str, source: &str) -> String {
    let times = if finding.count() > 1 { format!(" ({} times)", finding.count()) } else { String::new() };
    let title =
        level(finding.severity()).primary_title(harmless(finding.message()) + &times).id(finding.rule().to_string());
    let part = part(name, source, finding.field().zip(finding.field_text()));
    let group = with_caret(Group::with_title(title), part, finding.span(), finding.line(), finding.column());
    rendered(group.elements(finding.help().map(|help| Level::HELP.message(harmless(help)))), &io::stdout())
}

fn with_caret<'g>(
    group: Group<'g>,
    (name, source): (String, &str),
    span: Range<usize>,
    line: usize,
    column: usize,
) -> Group<'g> {
    let [earliest, latest] =
        [span.start.saturating_sub(CONTEXT_BYTES), span.start + CONTEXT_BYTES].map(|at| source.floor_char_boundary(at));
    let line_start = source[earliest..span.start].rfind(['\n', '\r']).map(|at| earliest + at + 1);
    let start = line_start.unwrap_or(earliest);
    let end = source[span.start..latest].find(['\n', '\r']).map_or(latest, |len| span.start + len);
    let marked_end = span.end.min(end);
    let [before, marked, after] =
        [start..span.start, span.start..marked_end, marked_end..end].map(|part| harmless(&source[part]));
    let caret = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let snippet = Snippet::source(before + &marked + &after).line_start(line).annotation(caret);
    match start == 0 || line_start.is_some() {
        true => group.element(snippet.path(name)),
        false => group.element(Origin::path(name).line(line).char_column(column)).element(snippet),
    }
}
