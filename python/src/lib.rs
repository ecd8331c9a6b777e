//! The native half of the Python package. `hognose/_native.pyi` has its signatures.

mod finalizing;

mod convert;
mod keys;
mod running;

mod shape;

mod reader;
mod variables;

mod callbacks;
mod echo;
mod lazy;

mod batches;
mod column;
mod recipe;
mod respond;
mod slots;
mod tables;

mod compiled;
mod extract;
mod files;
mod plan;
mod sandbox;
mod session;

mod chat;

mod engine;

mod chat_methods;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::chat::Chat;
    #[pymodule_export]
    use crate::column::Column;
    #[pymodule_export]
    use crate::compiled::{Program, Template};
    #[pymodule_export]
    use crate::engine::{Engine, Registry, answer};
    #[pymodule_export]
    use crate::extract::{Schema, extract_json, literal_eval};
    #[pymodule_export]
    use crate::files::{Card, Lorebook, Preset, RegexScripts};
    #[pymodule_export]
    use crate::plan::Plan;
    #[pymodule_export]
    use crate::sandbox::{Cancel, PythonSession, Sandbox, serve_mcp};
    #[pymodule_export]
    use crate::session::Session;
    #[pymodule_export]
    use crate::variables::Variables;

    #[pymodule_export]
    const PLAN_SCHEMA: &str = hognose::plan::SCHEMA;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
