//! What hosts call: the engine, compiled programs and templates, and the JSON shapes that every front end shares.
//!
//! These are facades. Each builds a job, and leaves the work to `exec`.

mod checker;
mod compiled;
mod engine;
mod reading;
mod request;
mod response;
#[cfg(feature = "session")]
mod session;
mod variables;

pub use checker::Checker;
pub use compiled::{Program, Template};
pub use engine::{Engine, EngineBuilder};
pub use request::Request;
pub use response::{Response, Usage};
#[cfg(feature = "session")]
pub use session::Session;
