//! `eval` and `dis`: one snippet, one answer.

use std::path::Path;

use hognose::{Engine, Error, Limits, Request, Severity};

use crate::Failure;
use crate::arguments::{Code, Dis, Eval};
use crate::input::{self, Input};
use crate::report::{self, print};
use crate::rows::{self, Compiled, Work};

impl Code {
    fn path(&self) -> Option<&Path> {
        // `name.py` is never valid code, so taking it for a file hides nothing.
        let named = self.code.as_deref().map(Path::new);
        let is_script = |path: &Path| {
            path.extension().is_some_and(|extension| extension == "py")
                && (path.is_file() || !path.to_string_lossy().contains(['#', ' ']))
        };
        self.file.as_deref().or(named.filter(|&path| path == "-" || is_script(path)))
    }

    fn is_stdin(&self) -> bool {
        self.path().map_or(self.code.is_none(), |path| path == "-")
    }

    fn read(&self, limits: &Limits) -> Result<Input, Failure> {
        match (self.path(), &self.code) {
            (None, Some(code)) => Ok(Input { name: "<code>".into(), text: code.clone() }),
            (path, _) => input::read(path, limits),
        }
    }
}

pub fn failed(error: &Error, code: &Input) -> Failure {
    report::problem(Severity::Error, error, &code.name, &code.text);
    Failure::Reported
}

pub fn eval(arguments: &Eval) -> Result<(), Failure> {
    let engine = arguments.settings.engine()?;
    let variables = arguments.table.load(&engine.limits(), arguments.rows.take_stdin(arguments.code.is_stdin())?)?;
    let code = arguments.code.read(&engine.limits())?;
    if let Some(path) = &arguments.rows.file {
        let compiled = Compiled::Program(engine.compile(&code.text).map_err(|error| failed(&error, &code))?);
        return rows::run(Work { engine, compiled, source: code, variables, is_strict: false }, path, &arguments.rows);
    }
    let response = engine.respond(&Request::code(&code.text).variables(&variables));
    match response.error() {
        _ if arguments.json => print(&response.to_json(), "\n")?,
        Some(error) => return Err(failed(error, &code)),
        None => {
            print(response.text(), "\n")?;
            response
                .diagnostics()
                .iter()
                .for_each(|hint| report::problem(Severity::Warning, hint, &code.name, &code.text));
        }
    }
    response.error().map_or(Ok(()), |_| Err(Failure::Reported))
}

pub fn disassemble(arguments: &Dis) -> Result<(), Failure> {
    let engine = Engine::builder().extended(arguments.extended).names(arguments.names).build();
    let listing = match &arguments.template {
        Some(text) => {
            let template = Input { name: "<template>".into(), text: text.clone() };
            engine.template(text).map_err(|error| failed(&error, &template))?.disassemble()
        }
        None => {
            let code = arguments.code.read(&engine.limits())?;
            engine.compile(&code.text).map_err(|error| failed(&error, &code))?.disassemble()
        }
    };
    Ok(print(&listing, "")?)
}
