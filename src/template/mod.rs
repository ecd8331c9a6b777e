//! Macro templates, with a folder for each dialect.
//!
//! A text is compiled before it is rendered. What it compiles to depends on the engine alone, and has a price, so it
//! makes no difference to a request whether that was done just now or was found in the cache.

mod cache;
mod compiled;
mod diagnostics;
mod host;
mod macros;
pub(crate) mod marked;
pub(crate) mod observation;
mod python;
pub(crate) mod scene;
mod sillytavern;
mod smarttavern;
mod standard;
pub(crate) mod survey;

use std::sync::Arc;

pub(crate) use cache::TemplateCache;
use compiled::Form;
pub(crate) use compiled::{Compiled, may_hold_macros};
pub(crate) use diagnostics::Diagnostics;
pub(crate) use host::HostMacros;
pub(crate) use host::HostNames;
pub use host::MacroCall;
use scene::{Mode, Scene};
use sillytavern::Variant;
pub(crate) use sillytavern::{ChatPicks, GREETING, cyrb53, example_blocks, push_as_pattern};

use crate::base::error::{Error, Result, error, locate_all};
use crate::base::limits::{Limit, Limits};
use crate::base::meter::{Meter, Writer};
use crate::compiler::cache::CodeCache;
use crate::runtime::Runtime;
use crate::runtime::options::Dialect;
use crate::runtime::store::Distrust;
use crate::vm::{self, Reader};

/// What expanding a macro costs, beside its own work.
const MACRO_PRICE: usize = 4;

/// The text of a template.
#[derive(Clone, Copy)]
pub(crate) enum Source<'s> {
    Borrowed(&'s str),
    /// The cache, and the variables that are set from it, can keep this one without a copy.
    Shared(&'s Arc<str>),
}

impl<'s> Source<'s> {
    #[inline(always)]
    pub fn text(self) -> &'s str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }

    pub fn to_shared(self) -> Arc<str> {
        match self {
            Self::Borrowed(text) => text.into(),
            Self::Shared(text) => Arc::clone(text),
        }
    }
}

/// All that macros and code run with.
pub(crate) struct Context<'c, 'a> {
    pub runtime: &'c mut Runtime<'a>,
    pub code: &'c CodeCache,
    pub templates: &'c TemplateCache,
    pub diagnostics: Diagnostics,
    /// Whether the variables hold a card's texts, all of which have their macros expanded.
    pub has_card: bool,
    /// Only while a whole prompt is being built.
    pub scene: Option<Box<Scene>>,
}

impl Context<'_, '_> {
    #[inline(always)]
    fn mode(&self) -> Mode {
        self.scene.as_ref().map_or(Mode::Plain, |scene| scene.mode)
    }

    /// Renders a text to a string of its own.
    #[inline(always)]
    pub fn render(&mut self, source: Source, dialect: Dialect) -> Result<String> {
        let mut out = new_output(source.text(), self.runtime.meter.memory_left());
        let outcome = self.render_into(&mut out, source, dialect);
        finished_output(out, outcome, &mut self.runtime.meter)
    }

    /// Renders a template to the end of `out`. `slots` are those of its sites, if the run is for a row.
    #[inline(always)]
    pub fn render_compiled(&mut self, out: &mut String, compiled: &Compiled, slots: &[u32]) -> Result<()> {
        let source = Source::Shared(&compiled.source);
        self.placing(
            source.text(),
            #[inline(always)]
            |context| context.run(out, source, &compiled.form, slots),
        )
    }

    /// Renders a text to the end of `out`.
    pub fn render_into(&mut self, out: &mut String, source: Source, dialect: Dialect) -> Result<()> {
        let text = source.text();
        self.placing(text, |context| {
            context.runtime.meter.charge_bulk(text.len())?;
            if dialect == Dialect::SmartTavern {
                return context.run(out, source, &Form::SmartTavern, &[]);
            } else if dialect == Dialect::SillyTavern && !variant(&context.scene).is_usual() {
                return context.render_variant(out, source);
            }
            let Some(obtained) = context.templates.obtain(source, dialect, 0, &mut context.runtime.meter)? else {
                return Writer::new(out, &mut context.runtime.meter).push_str(text);
            };
            context.run(out, obtained.source(source), obtained.form(), &[])?;
            context.templates.give_back(obtained, source, &mut context.runtime.meter);
            Ok(())
        })
    }

    /// Renders a text whose code depends on where it stands in a whole prompt, and so is not kept.
    #[inline(never)]
    fn render_variant(&mut self, out: &mut String, source: Source) -> Result<()> {
        let meter = &mut self.runtime.meter;
        if !may_hold_macros(source.text(), Dialect::SillyTavern) {
            return Writer::new(out, meter).push_str(source.text());
        }
        let before = meter.memory_used();
        let bytecode =
            sillytavern::compile(source.text(), variant(&self.scene), self.templates.host_names(), 0, meter)?;
        let bytes = meter.memory_used() - before;
        self.run(out, source, &Form::SillyTavern(bytecode), &[])?;
        self.runtime.meter.release(bytes);
        Ok(())
    }

    /// Checks a text's size, has it rendered, and gives its problems their lines and columns.
    #[inline(always)]
    fn placing(&mut self, text: &str, render: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        check_size(text, self.runtime.meter.limits)?;
        let known = self.diagnostics.list.len();
        let outcome = render(self);
        if self.diagnostics.list.len() > known {
            locate_all(&mut self.diagnostics.list[known..], text);
        }
        outcome.map_err(|error| error.in_item(self.diagnostics.index).located(text))
    }

    #[inline(always)]
    fn run(&mut self, out: &mut String, source: Source, form: &Form, slots: &[u32]) -> Result<()> {
        self.runtime.marks_undefined = matches!(form, Form::SmartTavern);
        match form {
            Form::Standard(code) => vm::render(self.runtime, Reader { code, slots }, out),
            Form::SmartTavern => {
                self.runtime.store.follow_taint(Distrust::Chat);
                smarttavern::render(self, out, source.text())
            }
            Form::SillyTavern(bytecode) => {
                self.runtime.store.follow_taint(Distrust::Chat);
                sillytavern::render(self, out, source, (bytecode, slots))
            }
        }
    }
}

#[inline(always)]
fn variant(scene: &Option<Box<Scene>>) -> Variant<'_> {
    scene.as_ref().map_or_else(Variant::usual, |scene| Variant::new(scene.mode, &scene.data))
}

/// Renders a standard template to the end of `out`, which takes no [`Context`].
#[inline(always)]
pub(crate) fn render_standard(runtime: &mut Runtime, out: &mut String, reader: Reader) -> Result<()> {
    check_size(&reader.code.source, runtime.meter.limits)?;
    vm::render(runtime, reader, out).map_err(|error| error.located(&reader.code.source))
}

/// Room for what macros print beyond their own length. Growing the string would cost as much as a macro.
const SPARE_BYTES: usize = 192;

/// A string for what `source` renders to.
#[inline(always)]
pub(crate) fn new_output(source: &str, memory_left: usize) -> String {
    String::with_capacity((source.len() + SPARE_BYTES).min(memory_left))
}

/// That string, once the render has had this outcome.
#[inline(always)]
pub(crate) fn finished_output(out: String, outcome: Result<()>, meter: &mut Meter) -> Result<String> {
    outcome.inspect_err(|_| meter.release(out.len())).map(|()| trimmed_to_size(out))
}

#[inline(always)]
pub(crate) fn trimmed_to_size(mut out: String) -> String {
    if out.capacity() / 2 > out.len() + SPARE_BYTES {
        out.shrink_to_fit();
    }
    out
}

#[inline(always)]
fn check_size(text: &str, limits: &Limits) -> Result<()> {
    #[cold]
    fn too_long(limits: &Limits) -> Error {
        let raise = limits.how_to_raise(Limit::RequestBytes);
        error!(Limit, "the template is longer than the limit of {} bytes; {raise}", limits.request_bytes)
    }
    if text.len() > limits.request_bytes { Err(too_long(limits)) } else { Ok(()) }
}
