//! The engine that hosts hold: the public types, the one executor behind them, and macros that are answered over HTTP.

pub(crate) mod api;
pub(crate) mod exec;
#[cfg(feature = "gateway")]
pub mod gateway;
#[cfg(feature = "arrow")]
pub(crate) mod table;
