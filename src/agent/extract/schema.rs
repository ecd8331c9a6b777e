//! Validation against a JSON Schema.

use std::fmt;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value as Json;

use crate::base::error::{Result, error};
use crate::base::limits::DIAGNOSTICS;
use crate::data::Value;
use crate::semantics::text::prefix;

const COPY_BYTES: usize = 256 << 20;
const REPORT_BYTES: usize = 32 << 20;
/// A problem's path and its message are each cut to this.
const QUOTED_CHARACTERS: usize = 2500;

/// A compiled JSON Schema. Its draft is that of its `$schema`, or else 2020-12. It never fetches anything.
///
/// The schema is the host's own, and the value may be a stranger's. Validating cannot be interrupted, so it is bounded by
/// the value's size beforehand.
pub struct Schema(jsonschema::Validator);

/// One way in which a value does not fit a schema. It displays as `path: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Where in the value, as a JSON Pointer such as `/items/0/name`. It is empty for the whole.
    pub path: String,
    /// The keyword of the schema that is not met, such as `required`.
    pub keyword: String,
    /// What is wrong.
    pub message: String,
}

/// An integer beyond 64 bits is compared as the nearest float.
fn to_json(value: &Value) -> Json {
    match (value.items(), value.entries()) {
        (Some(items), _) => items.map(|item| to_json(&item)).collect(),
        (_, Some(entries)) => Json::Object(entries.map(|(key, value)| (key.into(), to_json(&value))).collect()),
        _ if value.is_integer() => {
            value.to_string().parse().unwrap_or_else(|_| f64::MAX.copysign(value.as_f64().unwrap_or(0.0)).into())
        }
        _ => serde_json::to_value(value).unwrap_or_default(),
    }
}

impl Schema {
    /// Compiles a schema.
    ///
    /// # Errors
    /// A `RequestError`, if it is not a valid schema, or a `$ref` leads outside it.
    pub fn new(schema: &Value) -> Result<Self> {
        let validator = jsonschema::options().with_retriever(Nowhere).build(&to_json(schema));
        validator.map(Self).map_err(|cause| error!(Request, "not a usable JSON Schema: {cause}"))
    }

    /// Every problem that `value` has, up to 1,000. There is none if it fits.
    ///
    /// A value that is too large to be validated, or to have its problems listed, has one problem that says so. Its
    /// keyword is `limit`.
    pub fn validate(&self, value: &Value) -> Vec<Problem> {
        let mut survey = Survey::default();
        survey.visit(value, 0);
        let past_limit = |message| vec![Problem { path: String::new(), keyword: "limit".into(), message }];
        if survey.copy_bytes > COPY_BYTES {
            return past_limit(format!(
                "it is too large to validate within the fixed limit of {} MiB",
                COPY_BYTES >> 20
            ));
        } else if !survey.problems.is_empty() {
            return survey.problems;
        }
        let (json, mut problems) = (to_json(value), Vec::new());
        if self.0.is_valid(&json) {
            return problems;
        } else if survey.report_bytes > REPORT_BYTES {
            let limit = REPORT_BYTES >> 20;
            return past_limit(format!(
                "it does not fit the schema, and is too large for its problems to be listed within the fixed limit of {limit} MiB"
            ));
        }
        self.0.iter_errors(&json).for_each(|error| explain(&error, &mut problems));
        problems
    }
}

/// What validating a value would take, and the numbers in it that JSON does not have.
#[derive(Default)]
struct Survey {
    /// For the validator's copy.
    copy_bytes: usize,
    /// For an error at every part. Each has the whole of its path, and an error of alternatives has a copy of its part.
    report_bytes: usize,
    path: String,
    problems: Vec<Problem>,
}

impl Survey {
    fn visit(&mut self, value: &Value, depth: usize) {
        const PART_BYTES: usize = 32;
        const OBJECT_BYTES: usize = 640;
        const ERROR_BYTES: usize = 256;
        let keys = value.entries().map_or(0, |entries| entries.map(|(key, _)| PART_BYTES + key.len()).sum());
        let own = PART_BYTES + value.as_str().map_or(0, str::len) + if keys > 0 { OBJECT_BYTES + keys } else { 0 };
        self.copy_bytes += own;
        self.report_bytes = self.report_bytes.saturating_add(ERROR_BYTES + self.path.len() + own * depth);
        if let Some(number) = value.as_f64().filter(|number| !number.is_finite() && !value.is_integer()) {
            add(&mut self.problems, &self.path, "type", &format!("{number} is not a JSON number"));
        }
        let items = value.items().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
        let entries =
            value.entries().into_iter().flatten().map(|(key, item)| (key.replace('~', "~0").replace('/', "~1"), item));
        for (step, item) in items.chain(entries) {
            if self.copy_bytes > COPY_BYTES {
                return;
            }
            let len = self.path.len();
            self.path.extend(["/", &step]);
            self.visit(&item, depth + 1);
            self.path.truncate(len);
        }
    }
}

fn add(problems: &mut Vec<Problem>, path: &str, keyword: &str, message: &str) {
    let cut = |text: &str| match prefix(text, QUOTED_CHARACTERS) {
        start if start.len() < text.len() => format!("{start}..."),
        whole => whole.to_owned(),
    };
    if problems.len() < DIAGNOSTICS {
        problems.push(Problem { path: cut(path), keyword: keyword.into(), message: cut(message) });
    }
}

fn message(error: &ValidationError) -> String {
    const SHOWN: usize = 80;
    let shown = match &**error.instance() {
        Json::Array(_) => "the list".into(),
        Json::Object(_) => "the object".into(),
        Json::String(text) if text.len() > SHOWN => Json::from(format!("{}...", prefix(text, SHOWN))).to_string(),
        scalar => scalar.to_string(),
    };
    match error.kind() {
        Kind::Enum { options } => format!("{shown} is not one of {}", prefix(&options.to_string(), 2000)),
        _ => error.masked_with(shown).to_string(),
    }
}

/// Adds an error's problems. Of alternatives that all fail, those are the problems of the one that was most likely meant.
fn explain(error: &ValidationError, problems: &mut Vec<Problem>) {
    let (path, keyword) = (error.instance_path().to_string(), error.kind().keyword());
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else {
        return add(problems, &path, keyword, &message(error));
    };
    // An alternative was not meant if the value is of another type, or it or one of its fields is another constant.
    let rules_out = |cause: &&ValidationError| match (
        cause.kind(),
        cause.instance_path().as_str().matches('/').count() - path.matches('/').count(),
    ) {
        (Kind::Type { .. } | Kind::Enum { .. }, depth) => depth == 0,
        (Kind::Constant { .. }, depth) => depth <= 1,
        _ => false,
    };
    match context
        .iter()
        .filter(|causes| !causes.iter().any(|cause| rules_out(&cause)))
        .min_by_key(|causes| causes.len())
    {
        Some(causes) => causes.iter().for_each(|cause| explain(cause, problems)),
        None => {
            let place = |cause: &ValidationError| {
                cause.instance_path().as_str()[path.len()..].trim_start_matches('/').to_owned()
            };
            let worded = |cause| {
                if place(cause).is_empty() {
                    message(cause)
                } else {
                    format!("for {}, {}", place(cause), message(cause))
                }
            };
            let causes: Vec<_> =
                context.iter().filter_map(|causes| causes.iter().find(rules_out)).map(worded).collect();
            add(problems, &path, keyword, &format!("no alternative fits: {}", causes.join(", and ")));
        }
    }
}

/// Refuses every outside `$ref`, even where another crate in the build turns on the features that fetch.
struct Nowhere;

impl jsonschema::Retrieve for Nowhere {
    fn retrieve(&self, _: &jsonschema::Uri<String>) -> Result<Json, Box<dyn std::error::Error + Send + Sync>> {
        Err("nothing is fetched, so put what it refers to under $defs".into())
    }
}

/// The problems as a message to send back to the model, for another try. It lists the first 50, and is empty if there
/// are none.
pub fn feedback(problems: &[Problem]) -> String {
    const LISTED: usize = 50;
    let mut lines: String = problems.iter().take(LISTED).map(|problem| format!("- {problem}\n")).collect();
    if problems.len() > LISTED {
        lines += &format!("- and {} more\n", problems.len() - LISTED);
    }
    if lines.is_empty() {
        lines
    } else {
        format!("Your JSON does not fit the schema:\n{lines}Reply with the corrected JSON alone.")
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", if self.path.is_empty() { "at the top" } else { &self.path }, self.message)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").finish_non_exhaustive()
    }
}
