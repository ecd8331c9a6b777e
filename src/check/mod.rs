//! Finding mistakes without running anything.

mod code;
mod files;
mod report;
mod rules;
mod wording;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use report::{Finding, Report};
pub use rules::{Rule, Severity};

use crate::base::error::{Error, Field, Quoted, Result, Span, error, locate_all};
use crate::base::limits::DIAGNOSTICS;
use crate::base::meter::Meter;
use crate::base::platform::{HashMap, HashSet};
use crate::base::sorting;
use crate::data::Variables;
use crate::runtime::options::Dialect;
use crate::runtime::store::{LOOP, Scope};
use crate::semantics::spelling;
use crate::semantics::text::prefix;
use crate::template::HostNames;
use crate::template::observation::{Access, Observation};
use crate::template::survey;

/// Suggestions are a help, and must not use up the budget. So there is an end to them, and to the names that each looks at.
const SUGGESTION_INSTRUCTIONS: u64 = 10_000_000;
const MOST_COMPARED: usize = 20_000;

/// A mistake at one place. Those with the same rule and `key` are repeats.
struct Mistake {
    rule: Rule,
    severity: Severity,
    key: String,
    problem: Error,
}

/// Gathers what the texts of one file hold. They share their variables.
pub(crate) struct Check<'c, 'm> {
    dialect: Dialect,
    host: HostNames<'c>,
    allowed: &'c [Rule],
    meter: Meter<'m>,
    /// Each with the index of its text.
    findings: Vec<(usize, Finding)>,
    repeats: HashMap<(Rule, String), usize>,
    texts: Vec<(Arc<str>, Option<Arc<Field>>)>,
    /// Whether the text is a script's replacement, in which `$1` and `{{match}}` stand for what it captures.
    has_captures: bool,
    is_cut_short: bool,
    uses: Vec<Use>,
    /// The body and the item of each loop that may still be open in the last text.
    loops: Vec<(Span, String)>,
}

struct Use {
    scope: Scope,
    access: Access,
    name: String,
    /// Whether the name is a path, of which only the first step names the variable.
    is_path: bool,
    text: usize,
    span: Span,
}

impl Use {
    fn variable(&self) -> &str {
        let name = if self.is_path { self.name.split(['.', '[']).find(|step| !step.is_empty()) } else { None };
        name.map_or(&self.name, |name| name.trim_matches(['\'', '"', ']']))
    }
}

impl<'c, 'm> Check<'c, 'm> {
    pub fn new(dialect: Dialect, host: HostNames<'c>, allowed: &'c [Rule], meter: Meter<'m>) -> Self {
        Self {
            dialect,
            host,
            allowed,
            meter,
            findings: Vec::new(),
            repeats: HashMap::default(),
            texts: Vec::new(),
            has_captures: false,
            is_cut_short: false,
            uses: Vec::new(),
            loops: Vec::new(),
        }
    }

    pub fn template(&mut self, text: &str) -> Result<()> {
        self.texts.push((text.into(), None));
        self.macros()
    }

    /// Gives an error its place in the last text.
    fn placed(&self, mut error: Error) -> Error {
        let Some((text, field)) = self.texts.last() else { return error };
        field.iter().for_each(|field| error.set_field(field));
        error.located(text)
    }

    /// Looks at the macros of the last text.
    fn macros(&mut self) -> Result<()> {
        let text = &*Arc::clone(&self.texts[self.texts.len() - 1].0);
        let observations = survey::survey(text, self.dialect, self.host.macros, &mut self.meter);
        for (span, observation) in observations.map_err(|error| self.placed(error))? {
            self.meter.charge(32)?;
            while self.loops.pop_if(|(body, _)| body.end <= span.start).is_some() {}
            let typed = prefix(&text[span.range()], 200);
            let is_captured = self.has_captures && (typed.contains('$') || typed.eq_ignore_ascii_case("{{match}}"));
            match observation {
                Observation::Variable(scope, Access::Write, name) if is_captured && name.contains('$') => {
                    let start = name.split('$').next().unwrap_or_default();
                    self.note(scope, Access::WriteAnyFrom, start.into(), false, span)?
                }
                _ if is_captured && !matches!(observation, Observation::Variable(_, Access::Write, _)) => {}
                Observation::Code => self.snippet(span)?,
                Observation::Expression => self.expression(span)?,
                Observation::Loop(item) => self.loops.push((span, text[item.range()].into())),
                Observation::Variable(scope, access, name) => {
                    self.note(scope, access, name, self.dialect != Dialect::SillyTavern, span)?
                }
                observation => self.word(observation, text, span)?,
            }
        }
        self.loops.clear();
        Ok(())
    }

    pub fn code(&mut self, code: &str) -> Result<()> {
        self.texts.push((code.into(), None));
        self.snippet(Span::new(0, code.len()))
    }

    fn note(&mut self, scope: Scope, access: Access, name: String, is_path: bool, span: Span) -> Result<()> {
        self.meter.allocate(size_of::<Use>() + 2 * name.len())?;
        self.meter.charge(self.loops.len())?;
        let found = Use { scope, access, name, is_path, text: self.texts.len() - 1, span };
        if !self.loops.iter().any(|(_, item)| [item, LOOP].contains(&found.variable())) {
            self.uses.push(found);
        }
        Ok(())
    }

    /// Counts a repeat, and says whether a mistake of this rule and key still needs to be worded.
    fn is_new(&mut self, rule: Rule, key: &str) -> bool {
        let known = self.repeats.get(&(rule, key.into()));
        known.inspect(|&&at| self.findings[at].1.count += 1).is_none() && !self.allowed.contains(&rule)
    }

    /// Says whether one more finding can be listed, and notes it if not. Warnings cannot use up the room for errors.
    fn has_room(&mut self, severity: Severity) -> bool {
        let has_room = self.findings.len() < DIAGNOSTICS * if severity == Severity::Error { 2 } else { 1 };
        self.is_cut_short |= !has_room;
        has_room
    }

    fn add(&mut self, text: usize, Mistake { rule, severity, key, mut problem }: Mistake) {
        if self.is_new(rule, &key) && self.has_room(severity) {
            self.texts[text].1.iter().for_each(|field| problem.set_field(field));
            self.repeats.insert((rule, key), self.findings.len());
            self.findings.push((text, Finding { rule, severity, problem, count: 1 }));
        }
    }

    /// `given` are the local and the global variables that the host will give.
    pub fn finish(mut self, given: [Option<&Variables>; 2]) -> Result<Report> {
        let uses = std::mem::take(&mut self.uses);
        let of = |wanted: &'static [Access]| uses.iter().filter(move |it| wanted.contains(&it.access));
        let settled: HashSet<_> = of(&[Access::Write, Access::Optional]).map(|it| (it.scope, it.variable())).collect();
        let starts: BTreeSet<_> = of(&[Access::WriteAnyFrom]).map(|it| (it.scope, it.variable())).collect();
        let written: BTreeSet<_> = of(&[Access::Write]).map(|it| (it.scope, it.variable())).collect();
        let last_suggestion = self.meter.instructions_used() + SUGGESTION_INSTRUCTIONS;
        for read in of(&[Access::Read]) {
            let (scope, name) = (read.scope, read.variable());
            self.meter.charge((8 + starts.len()).saturating_mul(1 + name.len() / 32))?;
            if settled.contains(&(scope, name))
                || starts.iter().any(|&(of, start)| of == scope && name.starts_with(start))
                || given[scope as usize].is_some_and(|table| table.get(name).is_some())
                || scope == Scope::Local && survey::is_host_variable(name)
            {
                continue;
            }
            let (kind, other) =
                if scope == Scope::Local { ("variable", Scope::Global) } else { ("global variable", Scope::Local) };
            let key = format!("{kind} {name}");
            if self.is_new(Rule::UnsetVariable, &key) && self.has_room(Severity::Warning) {
                let problem = error!(Name, "the {kind} {} is read, but never set or given", Quoted(name)).at(read.span);
                let set = written.iter().filter(|(of, _)| *of == scope).map(|(_, name)| *name);
                let entries = given[scope as usize].and_then(|table| table.as_value().entries());
                // A tag that is only a name could also have meant a macro.
                let typed = self.texts[read.text].0.get(read.span.range()).unwrap_or_default();
                let is_bare =
                    typed.strip_prefix("{{").and_then(|tag| tag.strip_suffix("}}")).map(str::trim) == Some(name);
                let macros = survey::names(Dialect::Standard).filter(|_| is_bare).map(|name| -> &str { name });
                let count = if self.meter.instructions_used() < last_suggestion { MOST_COMPARED } else { 0 };
                let names: Vec<_> =
                    entries.into_iter().flatten().map(|(name, _)| name).chain(set).chain(macros).take(count).collect();
                self.meter.charge(names.len() + written.len().min(count))?;
                let problem = match spelling::meant(name, names.into_iter(), &mut self.meter)? {
                    _ if settled.contains(&(other, name)) => {
                        problem.with_help("local and global variables are apart, and it is set in the other table")
                    }
                    Some(near) => problem.with_help(format!("did you mean {}?", Quoted(near))),
                    None => problem,
                };
                self.add(read.text, Mistake { rule: Rule::UnsetVariable, severity: Severity::Warning, key, problem });
            }
        }
        sorting::sort_by_key(&mut self.findings, |(text, finding)| {
            (*text, finding.problem.place().map(|span| span.start))
        });
        for group in self.findings.chunk_by_mut(|a, b| a.0 == b.0) {
            let text = &self.texts[group[0].0].0;
            locate_all(group.iter_mut().map(|(_, finding)| &mut finding.problem), text);
        }
        let names = |scope, wanted| of(wanted).filter(|it| it.scope == scope).map(|it| it.name.clone()).collect();
        Ok(Report {
            is_cut_short: self.is_cut_short,
            findings: self.findings.into_iter().map(|(_, finding)| finding).collect(),
            reads: [Scope::Local, Scope::Global].map(|scope| names(scope, &[Access::Read, Access::Optional])),
            writes: [Scope::Local, Scope::Global].map(|scope| names(scope, &[Access::Write])),
        })
    }
}
