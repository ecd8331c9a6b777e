//! Carrying out each tool, and wording its failures so that a model can mend them.

use std::sync::PoisonError;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, Tool};
use serde_json::Value as Json;

use super::Server;
use crate::base::error::{Error, Quoted, Result, error, fail};
use crate::semantics::text::prefix;
use crate::{Cancel, Dialect, Options, Request, Response, Rule, Severity, Value, Variables};

/// Text past this would only fill a model's context.
const SHOWN_BYTES: usize = 100_000;
const SHOWN_PROBLEMS: usize = 20;

struct Given(Value);

impl Given {
    fn optional(&self, name: &str) -> Option<Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    fn text(&self, name: &str) -> Result<String> {
        let text = self.optional(name).and_then(|value| value.as_str().map(str::to_owned));
        text.ok_or_else(|| error!(Request, "'{name}' must be given, as a string"))
    }

    fn variables(&self) -> Result<Variables> {
        let Some(table) = self.optional("variables") else { return Ok(Variables::new()) };
        table.as_str().map_or_else(|| table.clone().try_into(), Variables::from_json)
    }

    fn dialect(&self) -> Result<Option<Dialect>> {
        self.optional("dialect").map(|_| self.text("dialect")?.parse()).transpose()
    }

    fn timeout(&self) -> Result<Option<Duration>> {
        let read = |seconds: Value| match seconds.as_f64().filter(|&seconds| seconds > 0.0) {
            Some(seconds) => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
            None => fail!(Request, "'timeout' must be a number of seconds above 0"),
        };
        self.optional("timeout").map(read).transpose()
    }
}

/// An error with the line of `source` that it is in, and its advice.
pub(super) fn explained(error: &Error, source: &str) -> String {
    let place = error.line().zip(error.column()).map(|(line, column)| {
        format!("\nAt line {line}, column {column}: {}", prefix(source.lines().nth(line - 1).unwrap_or_default(), 200))
    });
    let help = error.help().map(|help| format!("\nTo mend it: {help}"));
    format!("{error}{}{}", place.unwrap_or_default(), help.unwrap_or_default())
}

/// Some clients refuse a block that is blank.
fn block(text: &str) -> ContentBlock {
    if text.trim().is_empty() {
        return ContentBlock::text(if text.is_empty() {
            "[The result is empty.]"
        } else {
            "[The result is only white space.]"
        });
    }
    let (head, tail) = (
        text.floor_char_boundary(SHOWN_BYTES / 2),
        text.floor_char_boundary(text.len().saturating_sub(SHOWN_BYTES / 2)),
    );
    match text.len() > SHOWN_BYTES {
        true => {
            ContentBlock::text(format!("{}\n[{} bytes are left out]\n{}", &text[..head], tail - head, &text[tail..]))
        }
        false => ContentBlock::text(text),
    }
}

fn result(is_fine: bool, content: Vec<ContentBlock>) -> CallToolResult {
    if is_fine { CallToolResult::success(content) } else { CallToolResult::error(content) }
}

/// `lead` goes before each diagnostic.
fn answer(response: &Response, source: &str, before: &Variables, lead: &str) -> CallToolResult {
    if let Some(error) = response.error() {
        return result(false, vec![block(&explained(error, source))]);
    }
    let mut content = vec![block(response.text())];
    for problem in response.diagnostics().iter().take(SHOWN_PROBLEMS) {
        content.push(block(&format!("{lead}{}", explained(problem, source))));
    }
    let after = response.variables();
    if after != *before {
        content.push(block(&format!("The variables are now: {after}")));
    }
    result(true, content)
}

impl Server {
    pub(super) fn call(&self, tool: &Tool, arguments: Value, cancel: &Cancel) -> Result<CallToolResult> {
        let known = tool.input_schema.get("properties").and_then(Json::as_object).cloned().unwrap_or_default();
        if let Some(name) =
            arguments.entries().into_iter().flatten().map(|(name, _)| name).find(|name| !known.contains_key(*name))
        {
            let names: Vec<_> = known.keys().map(String::as_str).collect();
            fail!(Request, "unknown argument {}; the arguments are {}", Quoted(name), names.join(", "));
        }
        let given = Given(arguments);
        match &*tool.name {
            "evaluate" => self.evaluate(&given, cancel),
            "render" => self.render(&given, cancel),
            "build_prompt" => self.build_prompt(&given, cancel),
            "check" => self.check(&given, cancel),
            name => self.execute(name, &given, cancel),
        }
    }

    fn evaluate(&self, given: &Given, cancel: &Cancel) -> Result<CallToolResult> {
        let (code, variables) = (given.text("code")?, given.variables()?);
        Ok(match self.engine.compile_cell(&code) {
            Ok(program) => {
                answer(&program.run_with(&variables, &Options::new().cancel_on(cancel)), &code, &variables, "")
            }
            Err(error) => result(false, vec![block(&explained(&error, &code))]),
        })
    }

    fn render(&self, given: &Given, cancel: &Cancel) -> Result<CallToolResult> {
        let (text, variables, mut options) = (given.text("text")?, given.variables()?, Options::new());
        if let Some(dialect) = given.dialect()? {
            options = options.dialect(dialect);
        }
        let response =
            self.engine.respond(&Request::text(&text).variables(&variables).options(options).cancel_on(cancel));
        Ok(answer(&response, &text, &variables, "A macro printed nothing. "))
    }

    fn build_prompt(&self, given: &Given, cancel: &Cancel) -> Result<CallToolResult> {
        let request = Request::from_value(&given.0);
        let response = self.engine.respond(&request.cancel_on(cancel));
        let Some(error) = response.error() else { return Ok(result(true, vec![block(&response.to_json())])) };
        let place = error.field().map(|field| format!("\nIt is in {}.", Quoted(field))).unwrap_or_default();
        Ok(result(false, vec![block(&(explained(error, error.field_text().unwrap_or_default()) + &place))]))
    }

    fn check(&self, given: &Given, cancel: &Cancel) -> Result<CallToolResult> {
        let mut checker = self.engine.checker().given(&given.variables()?).cancel_on(cancel);
        if let Some(dialect) = given.dialect()? {
            checker = checker.dialect(dialect);
        }
        let report = match (given.optional("code"), given.optional("text")) {
            (Some(_), None) => checker.code(&given.text("code")?),
            (None, Some(_)) => checker.template(&given.text("text")?),
            _ => fail!(Request, "give either 'code' or 'text'"),
        }?;
        let mut findings: Vec<_> = report.findings().iter().collect();
        // Unlike other doors, `evaluate` gives a last expression.
        findings.retain(|finding| finding.rule() != Rule::NoResult);
        findings.sort_by_key(|finding| finding.severity() != Severity::Error);
        let lines = findings.iter().map(|finding| {
            let help = finding.help().map(|help| format!(". To mend it: {help}")).unwrap_or_default();
            let (severity, rule, line, column) = (finding.severity(), finding.rule(), finding.line(), finding.column());
            format!("{severity}[{rule}] at line {line}, column {column}: {}{help}\n", finding.message())
        });
        Ok(result(
            true,
            vec![block(&if findings.is_empty() {
                "No mistakes were found.".into()
            } else {
                lines.collect::<String>()
            })],
        ))
    }

    fn execute(&self, name: &str, given: &Given, cancel: &Cancel) -> Result<CallToolResult> {
        let Some((sandbox, session)) = &self.confined else { fail!(Sandbox, "the confined tools are off") };
        let sandbox = sandbox.cancel_on(cancel);
        let timeout = given.timeout()?;
        let (execution, figures) = match name {
            "execute_python_code" => (sandbox.execute_python_code(&given.text("code")?, timeout)?, Vec::new()),
            "execute_shell_command" => (sandbox.execute_shell_command(&given.text("command")?, timeout)?, Vec::new()),
            _ => {
                let mut session = session.lock().unwrap_or_else(PoisonError::into_inner);
                session.cancel_on(cancel);
                session.run_cell(&given.text("code")?, timeout, true)?
            }
        };
        let mut content = vec![block(&execution.to_string())];
        content.extend(figures.iter().map(|png| ContentBlock::image(STANDARD.encode(png), "image/png")));
        Ok(result(execution.returncode == 0, content))
    }
}
