//! Compiled code, by its source.

use std::sync::Arc;

use super::bytecode::Code;
use super::compile;
use crate::base::cache::{FromSource, SourceCache};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::runtime::vocabulary::Vocabulary;

/// The most that it holds.
const CODE_BYTES: usize = 8 << 20;

pub(crate) struct CodeCache {
    vocabulary: Arc<Vocabulary>,
    programs: SourceCache<Code>,
}

impl FromSource for Code {
    #[inline]
    fn source(&self) -> &str {
        &self.source
    }
}

impl CodeCache {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Self {
        Self { vocabulary, programs: SourceCache::new(CODE_BYTES) }
    }

    /// Pays for compiling `source`, and finds it or compiles it.
    #[inline]
    pub fn obtain(&self, source: &str, meter: &mut Meter) -> Result<Arc<Code>> {
        compile::pay(source, meter)?;
        let vacancy = match self.programs.find(source, 0) {
            Ok(found) => return Ok(found),
            Err(vacancy) => vacancy,
        };
        let code = Arc::<Code>::from(compile::compile(source, &self.vocabulary, meter)?);
        if self.programs.is_repeated(&vacancy) {
            self.programs.insert(vacancy, &code, code.bytes());
        }
        Ok(code)
    }
}
