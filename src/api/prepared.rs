//! A whole request, compiled.

use std::fmt;
use std::sync::Arc;

use super::run::{CodeSource, Shared};
use crate::bytecode::Code;
use crate::data::Variables;
use crate::error::Result;
use crate::files::Layout;
use crate::options::Settings;
use crate::runtime::Runtime;
use crate::template::{self, Compiled, Diagnostics, Source};

pub(super) enum Work {
    Code(Code),
    Text(Compiled),
    Messages(Vec<Compiled>),
    Texts(Vec<Compiled>),
    Prompt(Vec<Compiled>, Layout),
}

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
    pub(super) shared: Arc<Shared>,
    /// The request's settings, where they are not the engine's.
    pub(super) settings: Option<Settings>,
    pub(super) variables: Variables,
    pub(super) work: Work,
}

impl Prepared {
    /// Runs it from the request's variables, and hands `output` the result, or each rendered text or message in turn.
    ///
    /// # Errors
    /// If code fails, a limit is reached, or a variable comes to hold what is not data.
    pub fn run(&self, mut output: impl FnMut(String)) -> Result<()> {
        match &self.work {
            Work::Code(code) => self.eval(code).map(output),
            Work::Text(text) => self.render(text).map(output),
            Work::Messages(texts) => self.render_each(texts, false, &mut output),
            Work::Texts(texts) => self.render_each(texts, true, &mut output),
            Work::Prompt(texts, layout) => self.render_prompt(texts, layout, &mut output),
        }
    }

    fn settings(&self) -> &Settings {
        self.settings.as_ref().unwrap_or(&self.shared.settings)
    }

    fn eval(&self, code: &Code) -> Result<String> {
        self.shared.eval(CodeSource::Compiled(code), &self.variables, self.settings())
    }

    fn render(&self, text: &Compiled) -> Result<String> {
        self.shared.render(Source::Compiled(text), &self.variables, self.settings())
    }

    fn render_prompt(&self, texts: &[Compiled], layout: &Layout, output: &mut dyn FnMut(String)) -> Result<()> {
        Runtime::scoped(self.settings(), &self.shared.patterns, &self.variables, |runtime, stack| {
            let (library, mut diagnostics) = (&self.shared.library, Diagnostics::default());
            runtime.track_taint()?;
            let texts = layout.render(runtime, |runtime, at| {
                template::render(runtime, stack, library, Source::Compiled(&texts[at]), &mut diagnostics)
            })?;
            layout.assemble(&texts, &mut runtime.meter)?.iter().for_each(|message| output(message.text()));
            runtime.check_variables()
        })
    }

    fn render_each(&self, texts: &[Compiled], apart: bool, output: &mut dyn FnMut(String)) -> Result<()> {
        Runtime::scoped(self.settings(), &self.shared.patterns, &self.variables, |runtime, stack| {
            let mut diagnostics = Diagnostics::default();
            // Each group starts from the request's variables.
            for group in texts.chunks(if apart { 1 } else { usize::MAX }) {
                runtime.track_taint()?;
                for text in group {
                    output(template::render(
                        runtime,
                        stack,
                        &self.shared.library,
                        Source::Compiled(text),
                        &mut diagnostics,
                    )?);
                }
                runtime.check_variables()?;
                runtime.restart(runtime.meter.memory_used());
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").finish_non_exhaustive()
    }
}
