//! Validation against a JSON Schema.

use std::fmt;

use serde_json::Value as Json;

use crate::data::Value;
use crate::error::{Result, error};
use crate::semantics::text::prefix;

/// A compiled JSON Schema. Its draft is that of its `$schema`, or else 2020-12. It never fetches anything.
///
/// The schema is the host's own: validating is not metered.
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

    /// Every problem that `value` has. There is none if it fits.
    pub fn validate(&self, value: &Value) -> Vec<Problem> {
        const SHOWN: usize = 80;
        let json = to_json(value);
        let problem = |error: jsonschema::ValidationError| {
            let shown = match &**error.instance() {
                Json::Array(_) => "the list".into(),
                Json::Object(_) => "the object".into(),
                Json::String(text) if text.len() > SHOWN => {
                    Json::from(format!("{}...", prefix(text, SHOWN))).to_string()
                }
                scalar => scalar.to_string(),
            };
            Problem {
                path: error.instance_path().to_string(),
                keyword: error.kind().keyword().into(),
                message: error.masked_with(shown).to_string(),
            }
        };
        self.0.iter_errors(&json).map(problem).collect()
    }
}

/// Refuses every outside `$ref`, even where another crate in the build turns on the features that fetch.
struct Nowhere;

impl jsonschema::Retrieve for Nowhere {
    fn retrieve(&self, _: &jsonschema::Uri<String>) -> Result<Json, Box<dyn std::error::Error + Send + Sync>> {
        Err("nothing is fetched, so put what it refers to under $defs".into())
    }
}

/// The problems as a message to send back to the model, for another try. It is empty if there are none.
pub fn feedback(problems: &[Problem]) -> String {
    let lines: String = problems.iter().map(|problem| format!("- {problem}\n")).collect();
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
