//! What hosts call: the engine, compiled programs and templates, and the JSON shapes that every front end shares.

mod checker;
mod compiled;
mod engine;
mod prepared;
mod reading;
mod request;
mod response;
mod run;
#[cfg(feature = "session")]
mod session;

pub use checker::Checker;
pub use compiled::{Program, Template};
pub use engine::{Engine, EngineBuilder};
pub use prepared::Prepared;
pub use request::Request;
pub use response::{Response, Usage};
#[cfg(feature = "plan")]
pub(crate) use run::Shared;
#[cfg(feature = "session")]
pub use session::Session;
