//! What a template compiles to, in each dialect.

use std::sync::Arc;

use super::sillytavern::Variant;
use super::{HostNames, Source, check_size, sillytavern, standard};
use crate::base::cache::FromSource;
use crate::base::error::Result;
use crate::base::meter::{Meter, Price};
use crate::compiler::bytecode::Code;
use crate::runtime::options::Dialect;
use crate::vm::lean::Lean;

/// Its spans point into a source that is kept beside it.
pub(super) enum Form {
    Standard(Box<Code>),
    /// It is scanned as it is rendered.
    SmartTavern,
    SillyTavern(sillytavern::Bytecode),
}

impl Form {
    /// `depth` is how deep the macro that printed this text is.
    #[inline]
    pub fn new(source: Source, dialect: Dialect, host: HostNames, depth: usize, meter: &mut Meter) -> Result<Self> {
        match dialect {
            Dialect::Standard => standard::compile(source, host, meter).map(Self::Standard),
            Dialect::SmartTavern => Ok(Self::SmartTavern),
            Dialect::SillyTavern => {
                sillytavern::compile(source.text(), Variant::usual(), host, depth, meter).map(Self::SillyTavern)
            }
        }
    }

    /// Whether it would compile to the same at this depth, and not be nested too deep.
    #[inline(always)]
    pub fn fits_at(&self, depth: usize) -> bool {
        if let Self::SillyTavern(bytecode) = self { bytecode.fits_at(depth) } else { true }
    }
}

/// Whether a text has anything that could start a macro or an escape.
#[inline]
pub(crate) fn may_hold_macros(text: &str, dialect: Dialect) -> bool {
    /// After this many false starts, the rest is left to the parser, which pays for each.
    const PATIENCE: usize = 256;
    let bytes = text.as_bytes();
    match dialect {
        Dialect::Standard => memchr::memchr_iter(b'{', bytes)
            .enumerate()
            .any(|(count, at)| matches!(bytes.get(at + 1), Some(b'{' | b'%')) || count == PATIENCE),
        Dialect::SmartTavern => memchr::memchr2_iter(b'{', b'<', bytes)
            .enumerate()
            .any(|(count, at)| bytes.get(at + 1) == Some(&bytes[at]) || count == PATIENCE),
        Dialect::SillyTavern => memchr::memchr3_iter(b'{', b'}', b'<', bytes)
            .enumerate()
            .any(|(count, at)| bytes[at] != b'<' || sillytavern::marker(&bytes[at..]).is_some() || count == PATIENCE),
    }
}

pub(crate) struct Compiled {
    pub(super) source: Arc<str>,
    pub(super) form: Form,
    /// What compiling it cost, which a request pays again when it finds this in the cache.
    pub(super) price: Price,
}

impl Compiled {
    /// Compiles a template, and the code in it, for a caller who keeps it and so does not pay for that again.
    pub fn new(text: &str, dialect: Dialect, host: HostNames, meter: &mut Meter) -> Result<Self> {
        check_size(text, meter.limits)?;
        meter.charge_bulk(text.len())?;
        let source = Source::Borrowed(text);
        let mut form = Form::new(source, dialect, host, 0, meter).map_err(|error| error.located(text))?;
        if let Form::SillyTavern(bytecode) = &mut form {
            for snippet in &mut bytecode.snippets {
                snippet.compile_now(text, host.vocabulary, meter)?;
            }
        }
        Ok(Self::of(source, form, Price::default()))
    }

    pub(super) fn of(source: Source, form: Form, price: Price) -> Self {
        let source = if let Form::Standard(code) = &form { Arc::clone(&code.source) } else { source.to_shared() };
        Self { source, form, price }
    }

    #[inline(always)]
    pub fn dialect(&self) -> Dialect {
        match self.form {
            Form::Standard(_) => Dialect::Standard,
            Form::SmartTavern => Dialect::SmartTavern,
            Form::SillyTavern(_) => Dialect::SillyTavern,
        }
    }

    /// Its bytecode, unless its dialect scans what macros print.
    #[inline(always)]
    pub fn code(&self) -> Option<&Code> {
        match &self.form {
            Form::Standard(code) => Some(code),
            Form::SmartTavern => None,
            Form::SillyTavern(bytecode) => Some(&bytecode.code),
        }
    }

    /// The bytecode, if that needs nothing but a runtime.
    #[inline(always)]
    pub fn standard_code(&self) -> Option<&Code> {
        if let Form::Standard(code) = &self.form { Some(code) } else { None }
    }

    /// Its form for a lean run, if it has one. `slots` are those of its sites.
    pub fn lean(&self, slots: &[u32]) -> Option<Lean> {
        match &self.form {
            Form::Standard(code) => Lean::of(code, slots),
            Form::SmartTavern => None,
            Form::SillyTavern(bytecode) => sillytavern::translate(bytecode, &self.source, slots),
        }
    }

    /// The text that most of the strings which it makes are parts of.
    #[inline(always)]
    pub fn constants(&self) -> &str {
        self.standard_code().map_or(&self.source, |code| &code.text)
    }
}

impl FromSource for Compiled {
    #[inline]
    fn source(&self) -> &str {
        &self.source
    }
}
