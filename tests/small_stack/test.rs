//! One test of the suite as a crate of its own, so that its release build needs none of the other tests' dependencies.

#[path = "../suite/nested.rs"]
mod nested;
#[path = "../suite/oversized.rs"]
mod oversized;
#[path = "../suite/small_stack.rs"]
mod small_stack;
