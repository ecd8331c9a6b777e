//! Problems, placed as the page's editors count: in UTF-16, and without the CR of a CRLF.

use std::ops::Range;

use hognose::{Error, Finding};
use serde_json::{Value as Json, json};

const EXCERPT_BYTES: usize = 200;

pub struct Problem<'p> {
    shown: Json,
    /// The text that it is in, and where.
    place: Option<(&'p str, Range<usize>)>,
}

impl<'p> Problem<'p> {
    /// `source` is the text that it is in, unless it names a field.
    pub fn of_error(error: &'p Error, severity: &str, source: &'p str) -> Self {
        let (message, line, column) = (error.to_string(), error.line(), error.column());
        Self {
            shown: json!({"severity": severity, "message": message, "help": error.help(), "field": error.field(), "line": line, "column": column}),
            place: error.span().map(|span| (error.field_text().unwrap_or(source), span)),
        }
    }

    pub fn of_finding(finding: &'p Finding, source: &'p str) -> Self {
        let shown = json!({
            "severity": finding.severity().to_string(),
            "message": finding.message(),
            "help": finding.help(),
            "field": finding.field(),
            "line": finding.line(),
            "column": finding.column(),
            "count": finding.count(),
        });
        Self { shown, place: Some((finding.field_text().unwrap_or(source), finding.span())) }
    }
}

/// Each text is gone through once, however many problems it has.
pub fn placed(mut problems: Vec<Problem>) -> Json {
    let mut marks = Vec::new();
    for (number, problem) in problems.iter_mut().enumerate() {
        let Some((text, mut span)) = problem.place.clone() else { continue };
        // Something is missing before a line break, and typing it must not replace that.
        if matches!(text.get(span.clone()), Some("\n" | "\r\n")) {
            span.end = span.start;
        }
        let excerpt = text.get(span.start..text.floor_char_boundary(span.end.min(span.start + EXCERPT_BYTES)));
        problem.shown["excerpt"] = excerpt.unwrap_or_default().replace("\r\n", "\n").into();
        marks.extend(
            [span.start, span.end, text.len()].into_iter().enumerate().map(|(which, at)| (text, at, number, which)),
        );
    }
    marks.sort_by_key(|&(text, at, ..)| (text.as_ptr(), at));
    let mut offsets = vec![[0; 3]; problems.len()];
    for of_one_text in marks.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let (mut done, mut units) = (0, 0);
        for &(text, at, number, which) in of_one_text {
            let stretch = text.get(done..at).unwrap_or_default();
            units += stretch.encode_utf16().count() - stretch.matches("\r\n").count();
            (done, offsets[number][which]) = (at, units);
        }
    }
    let finished = problems.into_iter().zip(offsets).map(|(Problem { mut shown, place }, [start, end, length])| {
        if place.is_some() {
            (shown["span"], shown["length"]) = (json!([start, end]), length.into());
        }
        shown
    });
    finished.collect()
}
