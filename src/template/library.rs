//! What an engine keeps for all its runs: the host's macros and functions, and what it has compiled.

use std::sync::Arc;

use super::compiled::{Form, LONGEST_CACHED, may_hold_macros};
use super::python::Snippet;
use super::{Compiled, HostMacros, Source};
use crate::base::cache::{Cache, FromSource, SourceCache, Vacancy};
use crate::base::error::Result;
use crate::base::meter::{Meter, Price};
use crate::compiler::bytecode::Code;
use crate::compiler::compile;
use crate::runtime::PatternCache;
use crate::runtime::options::Dialect;
use crate::runtime::vocabulary::Vocabulary;

/// The most that each cache holds.
const CODE_BYTES: usize = 8 << 20;
const PATTERN_BYTES: usize = 8 << 20;
const TEMPLATE_BYTES: usize = 32 << 20;

pub(crate) struct Library {
    pub hosts: HostMacros,
    pub vocabulary: Arc<Vocabulary>,
    pub patterns: PatternCache,
    programs: SourceCache<Code>,
    templates: SourceCache<Compiled>,
}

/// A template that a run has paid for.
pub(super) enum Obtained {
    Cached(Arc<Compiled>),
    /// With where it goes, if it turns out to be worth keeping.
    New(Form, Price, Option<Vacancy>),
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
        if let Self::Cached(compiled) = self { compiled.as_source() } else { given }
    }
}

impl FromSource for Code {
    #[inline]
    fn source(&self) -> &str {
        &self.source
    }
}

impl Library {
    pub fn new(hosts: HostMacros, vocabulary: Arc<Vocabulary>) -> Self {
        Self {
            hosts,
            vocabulary,
            patterns: Cache::new(PATTERN_BYTES),
            programs: SourceCache::new(CODE_BYTES),
            templates: SourceCache::new(TEMPLATE_BYTES),
        }
    }

    /// Pays for compiling `source`, and finds it or compiles it.
    #[inline]
    pub fn code(&self, source: &str, meter: &mut Meter) -> Result<Arc<Code>> {
        compile::pay(source, meter)?;
        let vacancy = match self.programs.find(source, 0) {
            Ok(found) => return Ok(found),
            Err(vacancy) => vacancy,
        };
        let code = Arc::new(compile::compile(source, &self.vocabulary, meter)?);
        if self.programs.is_repeated(&vacancy) {
            self.programs.insert(vacancy, &code, code.bytes());
        }
        Ok(code)
    }

    /// Finds or compiles a template that is `depth` macros deep, and pays the same either way. Text that has no macros
    /// needs neither.
    #[inline(always)]
    pub(super) fn obtain(
        &self,
        source: &str,
        dialect: Dialect,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<Option<Obtained>> {
        /// Looking through a longer text costs more than looking for it in the cache.
        const QUICKLY_SCANNED: usize = 512;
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
        let (form, price) = meter.measure(|meter| Form::new(source, dialect, &self.hosts, depth, meter))?;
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
                    self.keep(source, form, price, vacancy);
                }
            }
        }
    }

    #[inline(never)]
    fn keep(&self, source: Source, mut form: Form, price: Price, vacancy: Vacancy) {
        let code_bytes: usize = form.snippets().iter().map(Snippet::most_bytes).sum();
        // A buffer may have twice the room that it was charged for, and starts with room for a few items.
        let bytes = 1024 + source.text().len() + 2 * price.kept_bytes + code_bytes;
        self.templates.insert(vacancy, &Arc::new(Compiled { source: source.to_shared(), form, price }), bytes);
    }
}
