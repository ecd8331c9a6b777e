//! `eval`, `render` and `dis`: one input, one answer.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use hognose::{Engine, Error, ErrorKind, Limits, Request, Value};

use crate::Failure;
use crate::arguments::{Code, Eval, Render};
use crate::input::{self, Input};
use crate::report::{self, Severity};

/// Problems past this many are counted, and only `--json` lists them.
const SHOWN: usize = 20;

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

fn print(text: &str, end: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.write_all(end.as_bytes())?;
    out.flush()
}

fn failed(error: &Error, code: &Input) -> Failure {
    report::problem(Severity::Error, error, &code.name, &code.text);
    Failure::Reported
}

pub fn eval(arguments: &Eval) -> Result<(), Failure> {
    let engine = arguments.settings.engine(&[]);
    let (variables, code) =
        (arguments.table.load(&engine.limits(), arguments.code.is_stdin())?, arguments.code.read(&engine.limits())?);
    let response = engine.respond(&Request::code(&code.text).variables(&variables));
    match response.error() {
        _ if arguments.json => print(&response.to_json(), "\n")?,
        Some(error) => return Err(failed(error, &code)),
        None => {
            print(response.text(), "\n")?;
            let may_lack_result = !code.text.contains("result") && code.text.trim().contains([';', '\n']);
            if response.text().is_empty() && may_lack_result && io::stderr().is_terminal() {
                report::note("code with several statements gives its value with: result = ...");
            }
        }
    }
    response.error().map_or(Ok(()), |_| Err(Failure::Reported))
}

pub fn disassemble(code: &Code) -> Result<(), Failure> {
    let engine = Engine::new();
    let code = code.read(&engine.limits())?;
    Ok(print(&engine.compile(&code.text).map_err(|error| failed(&error, &code))?.disassemble(), "")?)
}

pub fn render(arguments: &Render) -> Result<(), Failure> {
    let engine = arguments.settings.engine(&arguments.verbatim);
    let (variables, source) = (
        arguments.table.load(&engine.limits(), input::is_stdin(arguments.file.as_deref()))?,
        input::read(arguments.file.as_deref(), &engine.limits())?,
    );
    let messages = arguments.messages.then(|| source.json()).transpose()?;
    let request = messages.clone().map_or_else(|| Request::text(&source.text), Request::messages);
    let response = engine.respond(&request.variables(&variables));
    if response.error().is_some_and(|error| error.kind() == ErrorKind::Request) {
        return Err(
            source.unusable("expected a JSON list of messages, as in [{\"role\": \"user\", \"content\": \"...\"}]")
        );
    }
    let (diagnostics, show) =
        (response.diagnostics(), |severity, problem| show(severity, problem, &source, messages.as_ref()));
    let has_failed = response.error().is_some() || arguments.strict && !diagnostics.is_empty();
    if arguments.json {
        print(&response.to_json(), "\n")?;
    } else {
        let severity = if arguments.strict { Severity::Error } else { Severity::Warning };
        diagnostics.iter().take(SHOWN).for_each(|problem| show(severity, problem));
        if diagnostics.len() > SHOWN {
            report::note(&format!("{} more; --json lists them", diagnostics.len() - SHOWN));
        }
        response.error().into_iter().for_each(|error| show(Severity::Error, error));
        match (response.messages(), response.text()) {
            _ if has_failed => {}
            (Some(messages), _) => print(&messages.to_string(), "\n")?,
            // The text is printed exactly, except that a shell's prompt is kept off its last line.
            (None, text) => print(text, if io::stdout().is_terminal() && !text.ends_with('\n') { "\n" } else { "" })?,
        }
    }
    if has_failed { Err(Failure::Reported) } else { Ok(()) }
}

fn show(severity: Severity, problem: &Error, source: &Input, messages: Option<&Value>) {
    let content = |index| messages?.items()?.nth(index)?.get("content");
    match problem.index().and_then(|index| Some((index, content(index)?))) {
        Some((index, content)) => {
            report::problem(
                severity,
                problem,
                &format!("{}[{index}].content", source.name),
                content.as_str().unwrap_or_default(),
            );
        }
        None => report::problem(severity, problem, &source.name, &source.text),
    }
}
