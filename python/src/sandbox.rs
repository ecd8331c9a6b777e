//! The confined process and the MCP server. `hognose/_sandbox.py` and `hognose/mcp.py` are their public faces.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use hognose::confine::{self, Global};
use pyo3::exceptions::{PyKeyError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use crate::convert;
use crate::engine::Engine;
use crate::running::{self, try_detached};
use crate::session::in_turn;

/// Ends a run from another thread.
#[pyclass(frozen, module = "hognose._native")]
#[derive(Default)]
pub struct Cancel(hognose::Cancel);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

fn seconds(count: f64) -> PyResult<Duration> {
    if count > 0.0 {
        Ok(Duration::try_from_secs_f64(count).unwrap_or(Duration::MAX))
    } else {
        Err(PyValueError::new_err("a timeout must be above 0"))
    }
}

#[pyclass(frozen, module = "hognose._native")]
pub struct Sandbox(confine::Sandbox);

impl Sandbox {
    fn configured_session(
        &self,
        prelude: &str,
        modules: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<confine::PythonSession> {
        let modules = modules.map(convert::names).transpose()?;
        Ok(modules.into_iter().fold(self.0.session().prelude(prelude), confine::PythonSession::modules))
    }
}

#[pymethods]
impl Sandbox {
    #[new]
    fn new(py: Python<'_>, settings: &Bound<'_, PyDict>) -> PyResult<Self> {
        let builder = convert::settings(settings, confine::Sandbox::builder(), |builder, name, value| {
            Ok(match name {
                "python" => builder.python(value.extract::<PathBuf>()?),
                "workspace" => builder.workspace(value.extract::<PathBuf>()?),
                "data" => builder.data(value.extract::<PathBuf>()?),
                "audit_log" => builder.audit_log(value.extract::<PathBuf>()?),
                "timeout" => builder.timeout(seconds(value.extract()?)?),
                "memory_mb" => builder.memory_mb(value.extract()?),
                "processes" => builder.processes(value.extract()?),
                "file_mb" => builder.file_mb(value.extract()?),
                "workspace_mb" => builder.workspace_mb(value.extract()?),
                "output_bytes" => builder.output_bytes(value.extract()?),
                "log_level" => builder.log_level(&value.extract::<String>()?),
                "enabled" => builder.enabled(value.extract()?),
                _ => return Err(PyTypeError::new_err("there is no such setting")),
            })
        })?;
        try_detached(py, || Ok(builder.build()?.cancel_on(&running::watch()))).map(Self)
    }

    fn workspace(&self) -> PathBuf {
        self.0.workspace().into()
    }

    fn timeout(&self) -> f64 {
        self.0.timeout().as_secs_f64()
    }

    fn description(&self) -> String {
        self.0.description()
    }

    fn execute<'py>(
        &self,
        py: Python<'py>,
        is_shell: bool,
        code: &Bound<'_, PyString>,
        timeout: Option<f64>,
        cancel: Option<&Cancel>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let execute =
            if is_shell { confine::Sandbox::execute_shell_command } else { confine::Sandbox::execute_python_code };
        let sandbox = cancel.map_or_else(|| self.0.clone(), |cancel| self.0.cancel_on(&cancel.0));
        let (code, timeout) = (convert::text(code)?, timeout.map(seconds).transpose()?);
        convert::object(py, &try_detached(py, || execute(&sandbox, &code, timeout))?.to_value())
    }

    fn session(&self, prelude: &str, modules: Option<&Bound<'_, PyAny>>) -> PyResult<PythonSession> {
        Ok(PythonSession(Mutex::new(self.configured_session(prelude, modules)?)))
    }
}

#[pyclass(frozen, module = "hognose._native")]
pub struct PythonSession(Mutex<confine::PythonSession>);

#[pymethods]
impl PythonSession {
    fn run<'py>(
        &self,
        py: Python<'py>,
        code: &Bound<'_, PyString>,
        timeout: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (code, timeout) = (convert::text(code)?, timeout.map(seconds).transpose()?);
        convert::object(py, &in_turn(py, &self.0, |session| session.run(&code, timeout))?.to_value())
    }

    fn get_global<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        match in_turn(py, &self.0, |session| session.get_global(name))? {
            Some(Global::Data(value)) => convert::object(py, &value),
            Some(Global::Png(bytes)) => Ok(PyBytes::new(py, &bytes).into_any()),
            _ => Err(PyKeyError::new_err(name.to_owned())),
        }
    }

    fn take_figures(&self, py: Python<'_>) -> PyResult<Vec<Vec<u8>>> {
        in_turn(py, &self.0, confine::PythonSession::take_figures)
    }

    fn save_figure(&self, py: Python<'_>, name: &str, path: PathBuf) -> PyResult<()> {
        in_turn(py, &self.0, |session| session.save_figure(name, path))
    }
}

#[pyfunction]
pub fn serve_mcp(
    py: Python<'_>,
    engine: &Engine,
    sandbox: Option<&Sandbox>,
    prelude: &str,
    modules: Option<&Bound<'_, PyAny>>,
) -> PyResult<()> {
    let mut server = hognose::mcp::Server::new(engine.builder.clone().build()).stop_on(&running::watch());
    if let Some(sandbox) = sandbox {
        server = server.confined(sandbox.0.clone(), sandbox.configured_session(prelude, modules)?);
    }
    try_detached(py, || server.serve_stdio())
}
