//! What a template compiles to, in either dialect.

use std::sync::Arc;

use foldhash::HashMap;

use super::python::Snippet;
use super::{HostMacros, Library, Source, check_size, sillytavern, smarttavern};
use crate::base::cache::FromSource;
use crate::base::error::Result;
use crate::base::meter::{Meter, Price};
use crate::compiler::bytecode::Code;
use crate::runtime::options::Dialect;

/// A longer template would not fit its part of the cache.
pub(super) const LONGEST_CACHED: usize = 4 << 20;

/// Its spans point into a source that is kept beside it.
pub(super) enum Form {
    SmartTavern(smarttavern::Pieces),
    SillyTavern(sillytavern::Tree),
}

impl Form {
    /// `depth` is how deep the macro that printed this text is.
    #[inline]
    pub fn new(source: &str, dialect: Dialect, hosts: &HostMacros, depth: usize, meter: &mut Meter) -> Result<Self> {
        match dialect {
            Dialect::SmartTavern => smarttavern::Pieces::new(source, hosts, meter).map(Self::SmartTavern),
            Dialect::SillyTavern => sillytavern::parse(source, hosts, depth, meter, None).map(Self::SillyTavern),
        }
    }

    #[inline(always)]
    pub fn dialect(&self) -> Dialect {
        if let Self::SmartTavern(_) = self { Dialect::SmartTavern } else { Dialect::SillyTavern }
    }

    /// Whether it would compile to the same at this depth, and not be nested too deep.
    #[inline(always)]
    pub fn fits_at(&self, depth: usize) -> bool {
        match self {
            Self::SmartTavern(_) => true,
            Self::SillyTavern(tree) => tree.fits_at(depth),
        }
    }

    pub fn snippets(&mut self) -> &mut [Snippet] {
        match self {
            Self::SmartTavern(pieces) => &mut pieces.snippets,
            Self::SillyTavern(tree) => &mut tree.snippets,
        }
    }
}

/// Whether a text has anything that could start a macro or an escape.
#[inline]
pub(crate) fn may_hold_macros(text: &str, dialect: Dialect) -> bool {
    /// After this many false starts, the rest is left to the compiler, which pays for each.
    const PATIENCE: usize = 256;
    let bytes = text.as_bytes();
    match dialect {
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
    pub fn new(source: Source, dialect: Dialect, library: &Library, meter: &mut Meter) -> Result<Self> {
        let text = source.text();
        check_size(text, meter.limits)?;
        meter.charge_bulk(text.len())?;
        let mut form = Form::new(text, dialect, &library.hosts, 0, meter).map_err(|error| error.located(text))?;
        for snippet in form.snippets() {
            snippet.compile_now(text, library, meter)?;
        }
        Ok(Self { source: source.to_shared(), form, price: Price::default() })
    }

    pub fn dialect(&self) -> Dialect {
        self.form.dialect()
    }

    pub fn as_source(&self) -> Source<'_> {
        Source::Shared(&self.source)
    }
}

impl FromSource for Compiled {
    #[inline]
    fn source(&self) -> &str {
        &self.source
    }
}

/// The code or the templates of one request, compiled ahead. The caller keeps the request, and a template is known by
/// where its text is in there.
#[derive(Default)]
pub(crate) struct Precompiled {
    pub code: Option<Code>,
    /// The first is apart, so that a request for one text needs no table.
    first: Option<(Address, Compiled)>,
    others: Option<HashMap<Address, Compiled>>,
}

type Address = (usize, usize);

fn address_of(text: &str) -> Address {
    (text.as_ptr().addr(), text.len())
}

impl Precompiled {
    pub fn add(&mut self, source: Source, dialect: Dialect, library: &Library, meter: &mut Meter) -> Result<()> {
        let (address, compiled) = (address_of(source.text()), Compiled::new(source, dialect, library, meter)?);
        if self.first.is_none() {
            self.first = Some((address, compiled));
        } else {
            meter.allocate(size_of::<(Address, Compiled)>())?;
            self.others.get_or_insert_default().insert(address, compiled);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn template(&self, text: &str) -> Option<&Compiled> {
        match &self.first {
            Some((address, first)) if *address == address_of(text) => Some(first),
            _ => self.others.as_ref()?.get(&address_of(text)),
        }
    }
}
