//! Tools for running what a model wrote. Each is a public module, behind the feature of its name.

#[cfg(feature = "confine")]
pub mod confine;
#[cfg(feature = "extract")]
pub mod extract;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "plan")]
pub mod plan;
