//! Compiled templates, by their source and dialect.

use std::sync::Arc;

use super::compiled::{Form, may_hold_macros};
use super::host::HostNames;
use super::python::Snippet;
use super::{Compiled, HostMacros, Source};
use crate::base::cache::{SourceCache, Vacancy};
use crate::base::error::Result;
use crate::base::meter::{Meter, Price};
use crate::runtime::options::Dialect;
use crate::runtime::vocabulary::Vocabulary;

/// The most that it holds. A template longer than `LONGEST_CACHED` would not fit its part of that.
const TEMPLATE_BYTES: usize = 32 << 20;
const LONGEST_CACHED: usize = 4 << 20;

pub(crate) struct TemplateCache {
    pub hosts: HostMacros,
    vocabulary: Arc<Vocabulary>,
    templates: SourceCache<Compiled>,
}

/// A template that a run has paid for.
pub(super) enum Obtained {
    Cached(Arc<Compiled>),
    /// With where it goes, if it turns out to be worth keeping.
    New(Box<Form>, Price, Option<Vacancy>),
}

impl Obtained {
    #[inline(always)]
    pub fn form(&self) -> &Form {
        match self {
            Self::Cached(compiled) => &compiled.form,
            Self::New(form, ..) => form,
        }
    }

    /// The same text as `given`, shared if it can be.
    #[inline(always)]
    pub fn source<'s>(&'s self, given: Source<'s>) -> Source<'s> {
        if let Self::Cached(compiled) = self { Source::Shared(&compiled.source) } else { given }
    }
}

impl TemplateCache {
    pub fn new(hosts: HostMacros, vocabulary: Arc<Vocabulary>) -> Self {
        Self { hosts, vocabulary, templates: SourceCache::new(TEMPLATE_BYTES) }
    }

    pub fn host_names(&self) -> HostNames<'_> {
        HostNames { macros: &self.hosts, vocabulary: &self.vocabulary }
    }

    /// Finds or compiles a template that is `depth` macros deep, and pays the same either way. Text that has no macros
    /// needs neither.
    #[inline(always)]
    pub(super) fn obtain(
        &self,
        given: Source,
        dialect: Dialect,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<Option<Obtained>> {
        /// Looking through a longer text costs more than looking for it in the cache.
        const QUICKLY_SCANNED: usize = 512;
        let source = given.text();
        let is_scanned_first = source.len() <= QUICKLY_SCANNED;
        if is_scanned_first && !may_hold_macros(source, dialect) {
            return Ok(None);
        }
        let vacancy = match self.templates.find(source, dialect as u64) {
            Ok(found) if found.form.fits_at(depth) && meter.try_pay(found.price) => {
                return Ok(Some(Obtained::Cached(found)));
            }
            found => found.err(),
        };
        if !is_scanned_first && !may_hold_macros(source, dialect) {
            return Ok(None);
        }
        let (form, price) =
            meter.measure(|meter| Form::new(given, dialect, self.host_names(), depth, meter).map(Box::new))?;
        Ok(Some(Obtained::New(form, price, vacancy)))
    }

    /// Frees a template that has been rendered, or keeps it if it has been seen before.
    #[inline(always)]
    pub(super) fn give_back(&self, obtained: Obtained, source: Source, meter: &mut Meter) {
        match obtained {
            Obtained::Cached(compiled) => meter.release(compiled.price.kept_bytes),
            Obtained::New(form, price, vacancy) => {
                meter.release(price.kept_bytes);
                if let Some(vacancy) = vacancy
                    && source.text().len() <= LONGEST_CACHED
                    && self.templates.is_repeated(&vacancy)
                {
                    self.keep(source, *form, price, vacancy);
                }
            }
        }
    }

    #[inline(never)]
    fn keep(&self, source: Source, form: Form, price: Price, vacancy: Vacancy) {
        let snippets = if let Form::SillyTavern(bytecode) = &form { &bytecode.snippets[..] } else { &[] };
        let code_bytes: usize = snippets.iter().map(Snippet::most_bytes).sum();
        // A buffer may have twice the room that it was charged for, and starts with room for a few items.
        let bytes = 1024 + source.text().len() + 2 * price.kept_bytes + code_bytes;
        self.templates.insert(vacancy, &Arc::new(Compiled::of(source, form, price)), bytes);
    }
}
