//! A confined Python whose globals last. It speaks lines of JSON with `driver.py`, and trusts nothing that comes back.

use std::path::Path;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::{Ending, Execution, Kind, Process, Sandbox, Wait, cannot};
use crate::base::error::{Error, ErrorKind, Quoted, Result, error, fail};
use crate::base::limits::Cancel;
use crate::data::Value;

const DRIVER: &str = include_str!("driver.py");
/// What one call may send to a model. With base64, that is within what clients take.
const MOST_FIGURES: usize = 8;
const FIGURE_BYTES: usize = 750_000;
const RESTARTED: &str = "The session was restarted: its globals are gone, and the workspace's files are kept.";

/// A confined Python for data work, from [`Sandbox::session`]. Its process ends when it is dropped.
///
/// ```no_run
/// let sandbox = hognose::confine::Sandbox::builder().data("tables").build()?;
/// let mut session = sandbox.session().prelude("import pandas as pd");
/// session.run("sales = pd.read_csv('data/sales.csv')", None)?;
/// assert_eq!(session.run("len(sales)", None)?.stdout, b"12\n");
/// # Ok::<(), hognose::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct PythonSession {
    // It must end before the sandbox's folders go.
    process: Option<Process>,
    sandbox: Sandbox,
    prelude: String,
    modules: Option<Vec<String>>,
    /// Whether a process has had globals, and their loss has not yet been reported.
    has_history: bool,
}

/// What a session's global holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Global {
    /// Plain data. A frame is a list of rows. A series is a list, or with labels an object, or with repeated labels a list
    /// of pairs. A date is its ISO text, NaN is null, and an infinity or a decimal is its text.
    Data(Value),
    /// A matplotlib figure, as a PNG.
    Png(Vec<u8>),
}

fn png(encoded: &Value) -> Result<Vec<u8>> {
    let bytes = encoded.as_str().and_then(|text| STANDARD.decode(text).ok());
    bytes
        .filter(|bytes| bytes.starts_with(b"\x89PNG\r\n\x1a\n"))
        .ok_or_else(|| error!(Sandbox, "what the session sent is not a PNG"))
}

fn figures_in(reply: &Value) -> Vec<Result<Vec<u8>>> {
    reply.get("figures").iter().filter_map(Value::items).flatten().map(|image| png(&image)).collect()
}

fn status_in(reply: Option<&Value>) -> Option<i32> {
    Some((reply?.get("status")?.as_i64()? & 0xff) as i32)
}

impl PythonSession {
    pub(super) fn new(sandbox: Sandbox) -> Self {
        Self { process: None, sandbox, prelude: String::new(), modules: None, has_history: false }
    }

    /// Sets code that runs whenever the process starts, such as `import pandas as pd`. It has a timeout of its own.
    pub fn prelude(self, code: &str) -> Self {
        Self { prelude: code.into(), ..self }
    }

    /// Refuses code that imports any but these modules and their submodules. The prelude may import anything.
    ///
    /// This steers a model, and is no security boundary: the confinement is.
    pub fn modules(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { modules: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Lets `cancel` end the calls from now on. Ending one that has begun restarts the session.
    pub fn cancel_on(&mut self, cancel: &Cancel) {
        self.sandbox = self.sandbox.cancel_on(cancel);
    }

    /// Runs code, and prints the value of a last expression. An exception gives return code 1 and a traceback.
    ///
    /// A `timeout` can only lower the sandbox's. If the process times out or dies, standard error says that the session was restarted.
    ///
    /// # Errors
    /// A `SandboxError`, if it cannot be confined or the prelude fails.
    pub fn run(&mut self, code: &str, timeout: Option<Duration>) -> Result<Execution> {
        self.run_cell(code, timeout, false).map(|(execution, _)| execution)
    }

    /// As [`run`](Self::run). With `draws`, it also gives the figures that are not empty, within what a model can take.
    pub(crate) fn run_cell(
        &mut self,
        code: &str,
        timeout: Option<Duration>,
        draws: bool,
    ) -> Result<(Execution, Vec<Vec<u8>>)> {
        let (sandbox, mut figures) = (self.sandbox.clone(), Vec::new());
        let request = json!({"run": code, "draw": draws.then_some((MOST_FIGURES, FIGURE_BYTES))});
        let execution = sandbox.shared.recorder.record(Kind::Session, code, || {
            sandbox.wait(None).check_cancel()?;
            let breach = self.process.as_ref().and_then(Process::breach);
            let was_lost = self.was_lost();
            let mut process = self.started()?;
            let wait = sandbox.wait(timeout);
            let (ending, reply) = exchange(&mut process, &request, &wait)?;
            let status = status_in(reply.as_ref());
            let mut execution = process.execution(&status.map_or(ending, Ending::Exited), &wait);
            self.process = status.map(|_| process);
            self.has_history = self.process.is_some();
            if let Some(breach) = breach {
                execution.notice(format_args!("Since the last call: {breach}"));
            }
            if was_lost || self.process.is_none() {
                execution.notice(RESTARTED);
            }
            if let Some(reply) = reply {
                let images = figures_in(&reply).into_iter().flatten();
                figures.extend(images.filter(|image| image.len() <= FIGURE_BYTES).take(MOST_FIGURES));
            }
            Ok(execution)
        })?;
        Ok((execution, figures))
    }

    /// What a global holds, if there is one of that name.
    ///
    /// # Errors
    /// A `TypeError`, if it is neither data nor a figure; a `SandboxError`, if the session had to be restarted.
    pub fn get_global(&mut self, name: &str) -> Result<Option<Global>> {
        let reply = self.ask(&json!({"get": name}))?;
        Ok(reply
            .get("png")
            .map(|image| png(&image).map(Global::Png))
            .transpose()?
            .or(reply.get("data").map(Global::Data)))
    }

    /// The figures that were shown, are open or were the last expression, as PNGs. Each is given once, and closed.
    ///
    /// # Errors
    /// As [`get_global`](Self::get_global).
    pub fn take_figures(&mut self) -> Result<Vec<Vec<u8>>> {
        if self.process.is_none() {
            return Ok(Vec::new());
        }
        figures_in(&self.ask(&json!({"figures": true}))?).into_iter().collect()
    }

    /// Writes the figure in a global to a PNG file.
    ///
    /// # Errors
    /// As [`get_global`](Self::get_global), or if the path leads through the workspace, where it could meet a link.
    pub fn save_figure(&mut self, name: &str, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let unwritable = |cause: &dyn std::fmt::Display| cannot(format_args!("write {}", path.display()), cause);
        if self.sandbox.shared.folders.is_exposed(path) {
            return Err(unwritable(&"a figure is saved outside the workspace"));
        }
        match self.get_global(name)? {
            Some(Global::Png(bytes)) => std::fs::write(path, bytes).map_err(|cause| unwritable(&cause)),
            Some(_) => fail!(Type, "{} is not a figure", Quoted(name)),
            None => fail!(Name, "name {} is not defined", Quoted(name)),
        }
    }

    /// Whether the process has gone since the last call, or went in one that was cancelled.
    fn was_lost(&mut self) -> bool {
        self.process.take_if(|process| process.is_gone());
        self.has_history && self.process.is_none()
    }

    fn report_loss(&mut self) -> Error {
        self.has_history = false;
        error!(Sandbox, "the session's process ended or ran out of time. {RESTARTED}")
    }

    /// The process, which is put back only after a sound reply.
    fn started(&mut self) -> Result<Process> {
        if let Some(process) = self.process.take() {
            return Ok(process);
        }
        let (wait, mut process) = (self.sandbox.wait(None), self.sandbox.start(Kind::Session, DRIVER)?);
        let (ending, reply) = exchange(&mut process, &json!({"run": self.prelude, "modules": self.modules}), &wait)?;
        let status = status_in(reply.as_ref());
        let execution = process.execution(&status.map_or(ending, Ending::Exited), &wait);
        match status {
            Some(0) => Ok(process),
            _ => {
                Err(cannot("start the session and run its prelude", String::from_utf8_lossy(&execution.stderr).trim()))
            }
        }
    }

    fn ask(&mut self, request: &serde_json::Value) -> Result<Value> {
        self.sandbox.wait(None).check_cancel()?;
        if self.was_lost() {
            return Err(self.report_loss());
        }
        let mut process = self.started()?;
        let (_, reply) = exchange(&mut process, request, &self.sandbox.wait(None))?;
        let reply = reply.ok_or_else(|| self.report_loss())?;
        self.process = Some(process);
        match reply.get("error") {
            Some(message) => Err(Error::new(ErrorKind::Type, message.as_str().unwrap_or_default())),
            None => Ok(reply),
        }
    }
}

fn exchange(process: &mut Process, request: &serde_json::Value, wait: &Wait) -> Result<(Ending, Option<Value>)> {
    process.send(request.to_string());
    let ending = process.follow(wait)?;
    let Ending::Reply(line) = &ending else { return Ok((ending, None)) };
    let reply = Value::from_json(&String::from_utf8_lossy(line)).ok();
    Ok((ending, reply))
}
