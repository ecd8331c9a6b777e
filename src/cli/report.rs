//! Messages on standard error: the source line, a caret, and what to write instead.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use hognose::Error;

/// How much of a line is kept on each side of a caret. The renderer then fits that to the screen.
const CONTEXT_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Error,
    Warning,
}

fn print(group: Group) {
    let in_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() };
    // If standard error is gone, there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{}", renderer.render(&[group]));
}

/// Keeps a user's text from moving the cursor or recolouring the terminal.
fn harmless(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\t' { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

pub fn plain_error(message: &str) {
    print(Group::with_title(Level::ERROR.primary_title(harmless(message))));
}

pub fn note(message: &str) {
    print(Group::with_title(Level::NOTE.primary_title(message)));
}

/// Shows a problem at its place in `source`, which is called `name`.
pub fn problem(severity: Severity, problem: &Error, name: &str, source: &str) {
    let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let (mut group, name) = (Group::with_title(level.primary_title(harmless(&problem.to_string()))), harmless(name));
    if let (Some(span), Some(line), Some(column)) = (problem.span(), problem.line(), problem.column()) {
        let line_start = source[..span.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let line_end = source[span.start..].find(['\n', '\r']).map_or(source.len(), |len| span.start + len);
        let start = line_start.max(source.floor_char_boundary(span.start.saturating_sub(CONTEXT_BYTES)));
        let end = line_end.min(source.floor_char_boundary(span.start + CONTEXT_BYTES));
        let marked_end = span.end.min(end);
        let [before, marked, after] =
            [start..span.start, span.start..marked_end, marked_end..end].map(|part| harmless(&source[part]));
        let caret = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source(before + &marked + &after).line_start(line).annotation(caret);
        group = match start == line_start {
            true => group.element(snippet.path(name)),
            false => group.element(Origin::path(name).line(line).char_column(column)).element(snippet),
        };
    }
    print(group.elements(problem.help().map(|help| Level::HELP.message(harmless(help)))));
}
