//! Data from a model's reply: a Python literal, or JSON amid prose, and its validation against a JSON Schema.
//!
//! ```
//! use hognose::Value;
//! use hognose::extract::{Schema, extract_json, feedback};
//!
//! let schema = Schema::new(&Value::from_json(r#"{"properties": {"hp": {"type": "integer"}}}"#)?)?;
//! let problems = schema.validate(&extract_json(r#"Sure! Here it is: {"hp": "many"}. Anything else?"#)?);
//! assert_eq!(problems[0].path, "/hp");
//! assert!(feedback(&problems).contains(r#"/hp: "many" is not of type "integer""#));
//! # Ok::<(), hognose::Error>(())
//! ```

mod candidate;
mod code;
mod json;
mod literal;
mod reasoning;
mod scanner;
mod schema;

pub use json::{Extractor, extract_json};
pub use literal::{Literal, LiteralType, literal_eval};
pub use schema::{Problem, Schema, feedback};
