//! A whole request, compiled.

use std::fmt;
use std::sync::Arc;

use super::request::Request;
use crate::base::error::{Error, Result};
use crate::compiler::bytecode::Code;
use crate::engine::exec::{Output, Shared};
use crate::template::Precompiled;

/// A request that [`Engine::prepare`](crate::Engine::prepare) has compiled, with its variables and options.
///
/// ```
/// use hognose::{Engine, Request};
///
/// let prepared = Engine::new().prepare(&Request::texts(["{{upper:a}}", "{{add:1,2}}"]))?;
/// let mut outputs = Vec::new();
/// prepared.run(|text| outputs.push(text))?;
/// assert_eq!(outputs, ["A", "3.0"]);
/// # Ok::<(), hognose::Error>(())
/// ```
pub struct Prepared {
    shared: Arc<Shared>,
    request: Request,
    compiled: Precompiled,
}

impl Prepared {
    pub(super) fn new(shared: &Arc<Shared>, request: &Request) -> Result<Self> {
        let request = request.clone();
        let compiled = request.task.as_ref().map_err(Error::clone)?.precompile(&request.job(shared))?;
        Ok(Self { shared: Arc::clone(shared), request, compiled })
    }

    /// Runs it from the request's variables, and hands `output` the result, or each rendered text or message in turn.
    ///
    /// # Errors
    /// If code fails, a limit is reached, or a variable comes to hold what is not data.
    pub fn run(&self, mut output: impl FnMut(String)) -> Result<()> {
        match &self.compiled.code {
            Some(code) => self.eval(code).map(output),
            None => self.render().map(|rendered| rendered.for_each_text(&mut output)),
        }
    }

    fn eval(&self, code: &Code) -> Result<String> {
        self.request.job(&self.shared).output(
            #[inline(always)]
            |run| run.code(code),
        )
    }

    fn render(&self) -> Result<Output> {
        let task = self.request.task.as_ref().map_err(Error::clone)?;
        let job = self.request.job(&self.shared).precompiled(&self.compiled);
        job.output(|run| task.run(&job, run))
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").finish_non_exhaustive()
    }
}
