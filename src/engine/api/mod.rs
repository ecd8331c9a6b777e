//! What hosts call: the engine, compiled programs and templates, and the JSON shapes that every front end shares.
//!
//! These are facades. Each builds a job, and leaves the work to `exec`.

mod chat_reading;
mod checker;
mod engine;
#[cfg(all(test, feature = "arrow"))]
mod lean_tests;
mod prepared;
mod program;
mod reading;
mod request;
mod response;
mod row;
#[cfg(feature = "session")]
mod session;
mod template;
mod turn;
mod variables;

pub use checker::Checker;
pub use engine::{Engine, EngineBuilder};
pub use program::Program;
pub use request::Request;
pub use response::{Response, Usage};
pub use row::Row;
#[cfg(feature = "session")]
pub use session::Session;
pub use template::Template;
