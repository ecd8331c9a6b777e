//! SmartTavern's dialect, in which what a macro prints is scanned again. So nothing of a text is known ahead of its render,
//! and it is never compiled.

mod call;
mod marks;
mod scanner;
mod survey;

pub(super) use scanner::render;
pub(super) use survey::survey;
