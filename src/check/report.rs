//! What a check gives.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Rule, Severity};
use crate::base::error::Error;
use crate::data::{Val, Value};

/// A mistake, at the first place where it stands.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(super) rule: Rule,
    pub(super) severity: Severity,
    pub(super) problem: Error,
    pub(super) count: usize,
}

impl Finding {
    /// The kind of mistake.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// Whether it cannot work, or may be meant.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        self.problem.message()
    }

    /// What to write instead, where there is something.
    pub fn help(&self) -> Option<&str> {
        self.problem.help()
    }

    /// The name of the prompt or field that it is in, for a preset or a card.
    pub fn field(&self) -> Option<&str> {
        self.problem.field()
    }

    /// The text of that prompt or field, in which the span, the line and the column count.
    pub fn field_text(&self) -> Option<&str> {
        self.problem.field_text()
    }

    /// The bytes that are at fault.
    pub fn span(&self) -> Range<usize> {
        self.problem.span().unwrap_or_default()
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.problem.line().unwrap_or(1)
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        self.problem.column().unwrap_or(1)
    }

    /// In how many places the same mistake stands.
    pub fn count(&self) -> usize {
        self.count
    }

    /// As `{file?, rule, severity, message, help?, field?, line, column, count}`.
    pub fn to_value(&self, file: Option<&str>) -> Value {
        Value::build(|builder| {
            let (rule, severity) = (self.rule.to_string(), self.severity.to_string());
            let texts = [
                ("file", file),
                ("rule", Some(&*rule)),
                ("severity", Some(&*severity)),
                ("message", Some(self.message())),
                ("help", self.help()),
                ("field", self.field()),
            ];
            for (key, text) in texts.into_iter().filter_map(|(key, text)| Some((key, text?))) {
                builder.push_text(key, text);
            }
            for (key, number) in [("line", self.line()), ("column", self.column()), ("count", self.count)] {
                builder.push_entry(key, Val::Int(number as i64));
            }
            builder.dict(0)
        })
    }
}

/// The mistakes in a template, a file or a snippet, and the variables that it uses.
///
/// Names are sorted, and are paths where the dialect has those. A name that is worked out in the run is not listed.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) findings: Vec<Finding>,
    pub(super) is_cut_short: bool,
    pub(super) reads: [BTreeSet<String>; 2],
    pub(super) writes: [BTreeSet<String>; 2],
}

impl Report {
    /// The findings, in the order of their places. At most 1,000 warnings are kept, and 2,000 findings in all.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether there were more findings than are kept.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// The variables that it reads.
    pub fn reads(&self) -> impl ExactSizeIterator<Item = &str> {
        self.reads[0].iter().map(String::as_str)
    }

    /// The variables that it writes or deletes.
    pub fn writes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.writes[0].iter().map(String::as_str)
    }

    /// The global variables that it reads.
    pub fn global_reads(&self) -> impl ExactSizeIterator<Item = &str> {
        self.reads[1].iter().map(String::as_str)
    }

    /// The global variables that it writes or deletes.
    pub fn global_writes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.writes[1].iter().map(String::as_str)
    }
}
