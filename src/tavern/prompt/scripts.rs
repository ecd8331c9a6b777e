//! Applying regex scripts (stages 1, 4 and 5).

use std::sync::Arc;

use super::chat::Chat;
use super::explanation::{self, Change, ScriptNote, excerpt};
use super::origin::{Origin, Owner};
use super::runner::Runner;
use super::segment::{Segment, Trust};
use crate::base::error::{Error, ErrorKind, Quoted, Result};
use crate::regex::{Matcher, Pattern, Syntax};
use crate::tavern::files::{Insert, Placement, Preset, RegexScripts, Script, Substitution, Timing, pattern_and_flags};
use crate::template::scene::Mode;

/// The scripts of one prompt that are on, in the order in which they apply.
pub(super) struct Scripts<'p> {
    all: Vec<Loaded<'p>>,
    matcher: Matcher,
}

struct Loaded<'p> {
    script: &'p Script,
    origin: Origin<'p>,
    /// Its place in the explanation.
    place: usize,
    /// Whether its replacement has to run even if all that it captures is data.
    has_macros: bool,
    /// Compiled when it first applies, and again whenever its macros make another text of it.
    find: Option<Find>,
    compiled_from: String,
}

enum Find {
    Ready { pattern: Arc<Pattern>, is_global: bool },
    Useless,
}

impl<'p> Scripts<'p> {
    pub fn of(preset: Option<&'p Preset>, chat: &'p Chat, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<Self> {
        let settings = chat.settings();
        let global = (0..).zip(chat.global_scripts()).map(|(place, scripts)| (Owner::Global(place), scripts));
        let of_preset = preset.filter(|_| settings.uses_preset_scripts).map(|it| (Owner::Preset, it.regex_scripts()));
        let of_card =
            chat.own_card().filter(|_| settings.uses_card_scripts).map(|it| (Owner::Card, it.regex_scripts()));
        let (mut all, mut place) = (Vec::new(), 0);
        for (owner, RegexScripts { all: scripts, enabled }) in global.chain(of_preset).chain(of_card) {
            runner.meter().allocate_items::<Loaded>(scripts.len())?;
            for (script, &is_on) in scripts.iter().zip(enabled) {
                let origin = Origin::Script(owner, script);
                let is_only_for_display = script.applies_at(Timing::Display) && !script.applies_at(Timing::Prompt);
                let skipped = if is_on {
                    is_only_for_display.then_some("it is only for display")
                } else {
                    Some("it is switched off")
                };
                if is_on {
                    let has_macros =
                        script.replacement.iter().any(|it| matches!(it, Insert::Text(text) if text.may_hold_macros));
                    all.push(Loaded { script, origin, place, has_macros, find: None, compiled_from: String::new() });
                }
                if let Some(explanation) = &mut runner.explanation {
                    explanation::pay_for_notes(1, &mut runner.context.runtime.meter)?;
                    explanation.scripts.push(ScriptNote {
                        script: origin,
                        skipped: skipped.map(String::from),
                        changes: Vec::new(),
                    });
                }
                place += 1;
            }
        }
        Ok(Self { all, matcher: Matcher::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Has each script that is for such a text change it, in turn.
    pub fn apply(
        &mut self,
        text: &mut Segment<'p>,
        (timing, placement, depth): (Timing, Placement, Option<isize>),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        runner.meter().charge(self.all.len())?;
        for loaded in &mut self.all {
            if loaded.script.applies_at(timing) && loaded.script.is_for(placement, depth) && !text.is_empty() {
                loaded.apply(text, &mut self.matcher, runner).map_err(|error| loaded.named_in(error))?;
            }
        }
        Ok(())
    }
}

impl<'p> Loaded<'p> {
    #[cold]
    fn named_in(&self, error: Error) -> Error {
        let message = format!("in the regex script {}, {}", Quoted(&self.script.name), error.message());
        error.reworded(message)
    }

    #[inline]
    fn apply(
        &mut self,
        text: &mut Segment<'p>,
        matcher: &mut Matcher,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        if self.find.is_none() || self.script.substitution != Substitution::None && self.script.find.may_hold_macros {
            self.compile(runner)?;
        }
        let Some(Find::Ready { pattern, is_global }) = &self.find else { return Ok(()) };
        if !pattern.may_match(text.text(), runner.meter())? {
            return Ok(());
        }
        matcher.begin(pattern, text.text(), runner.meter());
        if matcher.find(pattern, text.text(), false, runner.meter())? {
            let changed = self.replace(text, (pattern, *is_global), matcher, runner)?;
            std::mem::replace(text, changed).discard(runner.meter());
        }
        matcher.finish(runner.meter());
        Ok(())
    }

    #[inline(never)]
    fn compile(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let typed = Segment::typed(&self.script.find, self.origin);
        let find = match self.script.substitution {
            Substitution::None => typed,
            Substitution::Raw => runner.run_as(typed, Mode::RawPattern)?,
            Substitution::Escaped => runner.run_as(typed, Mode::EscapedPattern)?,
        };
        let literal = runner.literal_pattern(&find)?;
        let written = literal.as_deref().unwrap_or(find.text());
        runner.meter().charge_scan(64 + written.len())?;
        if self.find.is_none() || written != self.compiled_from {
            self.compile_written(written, runner)?;
        }
        runner.meter().release(literal.map_or(0, |literal| literal.len()));
        find.discard(runner.meter());
        Ok(())
    }

    fn compile_written(&mut self, written: &str, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        if let Some(Find::Ready { pattern, .. }) = &self.find {
            runner.meter().release(pattern.price.1);
        }
        runner.meter().release(self.compiled_from.len());
        runner.meter().allocate(written.len())?;
        self.compiled_from = written.into();
        let (source, flags) = pattern_and_flags(written);
        let compiled = match source {
            "" => Err("its pattern is empty".into()),
            _ => match runner.context.runtime.held_pattern(source, Syntax::JavaScript(flags)) {
                Ok(pattern) => Ok(Find::Ready { pattern, is_global: flags.is_global }),
                Err(error) if error.kind() == ErrorKind::Pattern => {
                    Err(format!("its pattern is bad: {}", error.message()))
                }
                Err(error) => return Err(error),
            },
        };
        if let (Err(problem), Some(explanation)) = (&compiled, &mut runner.explanation) {
            explanation.scripts[self.place].skipped = Some(problem.clone());
        }
        self.find = Some(compiled.unwrap_or(Find::Useless));
        Ok(())
    }

    /// `matcher` is at the first match.
    fn replace(
        &self,
        text: &Segment<'p>,
        (pattern, is_global): (&Pattern, bool),
        matcher: &mut Matcher,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Segment<'p>> {
        let (mut changed, mut done, mut change) = (text.successor(), 0, None);
        changed.reserve(text.text().len() + 32, runner.meter());
        loop {
            let found = matcher.whole_characters(0, text.text()).unwrap_or(done..done);
            changed.push_part(text, done..found.start, runner.meter())?;
            let start = changed.text().len();
            if self.has_macros || text.trust != Trust::Data {
                let mut replacement = Segment::empty(self.origin);
                self.insert(&mut replacement, text, (pattern, matcher), runner)?;
                let replacement = runner.run(replacement)?;
                changed.push_part(&replacement, 0..replacement.text().len(), runner.meter())?;
                replacement.discard(runner.meter());
            } else {
                self.insert(&mut changed, text, (pattern, matcher), runner)?;
            }
            if runner.explanation.is_some() {
                let first = || {
                    let (found, replacement) =
                        (excerpt(&text.text()[found.clone()]), excerpt(&changed.text()[start..]));
                    Change { text: text.origin, matches: 0, found, replacement }
                };
                change.get_or_insert_with(first).matches += 1;
            }
            done = found.end;
            if !is_global || !matcher.find(pattern, text.text(), false, runner.meter())? {
                break;
            }
        }
        changed.push_part(text, done..text.text().len(), runner.meter())?;
        changed.shrink();
        if let Some((explanation, change)) = runner.explanation.as_mut().zip(change) {
            explanation::pay_for_notes(1, &mut runner.context.runtime.meter)?;
            explanation.scripts[self.place].changes.push(change);
        }
        Ok(changed)
    }

    /// Appends the replacement for the current match to `out`, without running it.
    #[inline]
    fn insert(
        &self,
        out: &mut Segment<'p>,
        text: &Segment<'p>,
        (pattern, matcher): (&Pattern, &Matcher),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        runner.meter().charge(2 + self.script.replacement.len())?;
        for insert in &self.script.replacement {
            let group = match insert {
                Insert::Text(typed) => {
                    out.push(&typed.text, runner.meter())?;
                    continue;
                }
                Insert::Group(number) => Some(*number).filter(|&number| number < pattern.groups),
                Insert::Named(name) => {
                    runner.meter().charge_scan(name.len()).map(|()| pattern.names.get(name).copied())?
                }
            };
            let captured = group.and_then(|group| matcher.whole_characters(group, text.text()));
            let Some(captured) = captured.filter(|captured| !captured.is_empty()) else { continue };
            if self.script.trims.is_empty() {
                out.push_part(text, captured, runner.meter())?;
                continue;
            }
            let mut kept = text.part(captured, runner.meter())?;
            for trim in &self.script.trims {
                let unwanted = runner.run(Segment::typed(trim, self.origin))?;
                kept = kept.without(unwanted.text(), runner.meter())?;
                unwanted.discard(runner.meter());
            }
            out.push_part(&kept, 0..kept.text().len(), runner.meter())?;
            kept.discard(runner.meter());
        }
        Ok(())
    }
}
