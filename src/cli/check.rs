//! `check`: the findings of each file, for people or for editors.

use std::collections::HashMap;
use std::path::Path;

use hognose::{Checker, File, Finding, Limits, Report, Rule, Severity};

use crate::arguments::Check;
use crate::report::{self, print};
use crate::{Failure, input};

/// Warnings of one rule past this many are only named, so that a working preset's report is short.
const SHOWN: usize = 3;
const NAMED: usize = 12;

pub fn run(arguments: &Check) -> Result<(), Failure> {
    let register = |builder: hognose::EngineBuilder, name: &String| builder.host_macro(name, |_| Ok(String::new()));
    let engine = arguments.macros.iter().fold(arguments.settings.builder()?, register).build();
    let paths: Vec<_> = if arguments.files.is_empty() {
        vec![None]
    } else {
        arguments.files.iter().map(|path| Some(&**path)).collect()
    };
    let variables = arguments.table.load(&engine.limits(), paths.iter().any(|&path| input::is_stdin(path)))?;
    let checker = arguments.allow.iter().copied().fold(engine.checker().given(&variables), Checker::allow);
    let checker = arguments.settings.dialect.into_iter().fold(checker, Checker::dialect);
    let (mut json, mut errors, mut warnings, mut unread) = (Vec::new(), 0, 0, 0);
    for &path in &paths {
        let (report, text) = match check(&checker, path, arguments.code, &engine.limits()) {
            Ok(checked) => checked,
            Err(Failure::Unusable(message)) => {
                report::plain_error(&message);
                unread += 1;
                continue;
            }
            Err(failure) => return Err(failure),
        };
        let (name, findings) = (input::name_of(path), report.findings());
        let count = findings.iter().filter(|finding| finding.severity() == Severity::Error).count();
        (errors, warnings) = (errors + count, warnings + findings.len() - count);
        if report.is_cut_short() {
            report::note(&report::harmless(&format!(
                "{name} has more findings than are listed; mend these to see the rest"
            )));
        }
        match arguments.json {
            true => json.extend(findings.iter().map(|finding| finding.to_value(Some(&name)).to_string())),
            false => show(findings, &name, &text, arguments.all)?,
        }
    }
    let counted = |count: usize, what| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    match arguments.json {
        true => print(&format!("[{}]", json.join(",")), "\n")?,
        false if errors + warnings > 0 => {
            print(&format!("{}, {}", counted(errors, "error"), counted(warnings, "warning")), "\n")?
        }
        false => {}
    }
    match unread {
        1.. => Err(Failure::Unusable(format!("{} could not be checked", counted(unread, "file")))),
        _ if errors > 0 || arguments.strict && warnings > 0 => Err(Failure::Reported),
        _ => Ok(()),
    }
}

/// The report, and the text that it is about where that is the whole file.
fn check(checker: &Checker, path: Option<&Path>, is_code: bool, limits: &Limits) -> Result<(Report, String), Failure> {
    let (report, text) = if is_code || path.and_then(Path::extension).is_some_and(|extension| extension == "py") {
        let code = input::read(path, limits)?.text;
        (checker.code(&code), code)
    } else {
        let file = input::read_file(path, limits)?;
        (checker.file(&file), if let File::Template(text) = file { text } else { String::new() })
    };
    Ok((report.map_err(|error| input::unusable(path, error))?, text))
}

fn show(findings: &[Finding], name: &str, text: &str, shows_all: bool) -> Result<(), Failure> {
    let (mut shown, mut others) = (HashMap::<Rule, usize>::new(), Vec::<&Finding>::new());
    for finding in findings {
        // A likely slip is never hidden behind placeholders.
        if finding.severity() == Severity::Warning && finding.help().is_none() && !shows_all {
            let count = shown.entry(finding.rule()).or_default();
            *count += 1;
            if *count > SHOWN {
                others.push(finding);
                continue;
            }
        }
        print(&report::finding(finding, name, text), "\n\n")?;
    }
    others.sort_by_key(|finding| finding.rule().to_string());
    for group in others.chunk_by(|a, b| a.rule() == b.rule()) {
        let quote = |finding: &&Finding| {
            finding.field_text().unwrap_or(text)[finding.span()].chars().take(30).collect::<String>()
        };
        let (named, more) = (
            group.iter().take(NAMED).map(quote).collect::<Vec<_>>().join(" "),
            if group.len() > NAMED { " ..." } else { "" },
        );
        let line =
            format!("warning[{}]: {} more in {name}, which --all shows: {named}{more}", group[0].rule(), group.len());
        print(&report::harmless(&line), "\n\n")?;
    }
    Ok(())
}
