//! From what was seen in a template to a rule, a severity and a message.

use super::{Check, Mistake, Rule, Severity};
use crate::base::error::{Quoted, Result, Span, error};
use crate::runtime::options::Dialect;
use crate::semantics::spelling;
use crate::semantics::text::prefix;
use crate::template::observation::{Fault, Observation};
use crate::template::survey;

fn rule_of(fault: Fault) -> Rule {
    match fault {
        Fault::UnknownMacro => Rule::UnknownMacro,
        Fault::UnclosedMacro => Rule::UnclosedMacro,
        Fault::UnclosedBlock => Rule::UnclosedBlock,
        Fault::StrayCloser => Rule::StrayCloser,
        Fault::BadArgument => Rule::BadArgument,
        Fault::Code => Rule::BadPython,
        Fault::OtherLanguage => Rule::OtherDialect,
    }
}

impl Check<'_, '_> {
    fn other_dialect(&self) -> Dialect {
        if self.dialect == Dialect::SillyTavern { Dialect::SmartTavern } else { Dialect::SillyTavern }
    }

    fn is_known(&self, name: &str) -> bool {
        survey::is_built_in(name, self.dialect)
            || self.host.macros.names().any(|known| known.eq_ignore_ascii_case(name))
    }

    pub(super) fn word(&mut self, observation: Observation, text: &str, span: Span) -> Result<()> {
        use Severity::{Error, Warning};
        let at = |span: Span| prefix(&text[span.range()], 80);
        let (rule, severity, message, help): (_, _, _, Option<String>) = match observation {
            Observation::Unknown(name) => return self.unknown(at(name), span),
            Observation::ArgumentCount(name, given, takes) => {
                let (name, plural) = (Quoted(at(name)), if given == 1 { "" } else { "s" });
                (Rule::ArgumentCount, Error, format!("{name} has {given} argument{plural}, but takes {takes}"), None)
            }
            Observation::BadArgument(why) => {
                (Rule::BadArgument, Error, format!("in {}, {why}", Quoted(at(span))), None)
            }
            Observation::Unclosed => {
                let (opener, after) = (at(span), prefix(&text[span.end as usize..], 40).trim_start());
                let name = after.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
                match self.is_known(name) || after.starts_with("//") || survey::is_shorthand(after) {
                    true => (
                        Rule::UnclosedMacro,
                        Error,
                        format!("'{opener}{name}' is never closed, so it stays as typed"),
                        None,
                    ),
                    false if opener == "<<" => return Ok(()),
                    false => (Rule::UnclosedMacro, Warning, "'{{' is never closed".into(), None),
                }
            }
            Observation::UnclosedBlock(name) => {
                let help = format!("end it with {{{{/{}}}}}", at(name));
                (
                    Rule::UnclosedBlock,
                    Error,
                    format!("the block {} is never closed, so it stays as typed", Quoted(at(span))),
                    Some(help),
                )
            }
            Observation::StrayCloser(name) => {
                let severity = if self.is_known(at(name)) { Error } else { Warning };
                (
                    Rule::StrayCloser,
                    severity,
                    format!("{} closes nothing, so it stays as typed", Quoted(at(span))),
                    None,
                )
            }
            Observation::ConstantCondition => {
                let help = "a variable is .name, and a comparison needs its own braces: {{if {{.hp > 3}}}}";
                let opener = at(span).split_inclusive("}}").next().unwrap_or_default();
                (
                    Rule::ConstantCondition,
                    Warning,
                    format!("the condition of {} is plain text, which counts as true", Quoted(opener)),
                    Some(help.into()),
                )
            }
            Observation::Foreign(how) => (Rule::OtherDialect, Warning, format!("{} {how}", Quoted(at(span))), None),
            Observation::Refused(fault, error) => {
                (rule_of(fault), Error, error.message().into(), error.help().map(String::from))
            }
            Observation::Code | Observation::Expression | Observation::Loop(_) | Observation::Variable(..) => {
                return Ok(());
            }
        };
        self.add_worded(rule, severity, message, help, span);
        Ok(())
    }

    fn add_worded(&mut self, rule: Rule, severity: Severity, message: String, help: Option<String>, span: Span) {
        let problem = help.into_iter().fold(error!(Syntax, "{message}").at(span), crate::Error::with_help);
        self.add(self.texts.len() - 1, Mistake { rule, severity, key: message.to_lowercase(), problem });
    }

    fn unknown(&mut self, name: &str, span: Span) -> Result<()> {
        self.meter.charge(32)?;
        let (other, bare) = (self.other_dialect(), name.trim_start_matches(['/', '#']));
        let is_foreign =
            survey::is_built_in(bare, other) || other == Dialect::SillyTavern && survey::is_shorthand(name);
        let (rule, message) = match is_foreign {
            true => (
                Rule::OtherDialect,
                format!("{}, as written here, is a macro only in the {other} dialect", Quoted(name)),
            ),
            false => (Rule::UnknownMacro, format!("{} is no macro, so it stays as typed", Quoted(name))),
        };
        if self.is_new(rule, &message.to_lowercase()) && self.has_room(Severity::Warning) {
            let known = survey::names(self.dialect).map(|name| -> &str { name }).chain(self.host.macros.names());
            let meant = spelling::meant(name, known, &mut self.meter)?.filter(|_| !is_foreign);
            let help = meant.map(|meant| format!("did you mean {}?", Quoted(meant)));
            self.add_worded(rule, Severity::Warning, message, help, span);
        }
        Ok(())
    }
}
