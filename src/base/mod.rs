//! What every other module stands on: errors, the limits, the meter that enforces them, and bounded caches.

pub(crate) mod cache;
pub(crate) mod earned;
pub(crate) mod error;
pub(crate) mod limits;
pub(crate) mod meter;
pub(crate) mod platform;
pub(crate) mod real;
pub(crate) mod sorting;
pub(crate) mod tables;
pub(crate) mod unicode;
