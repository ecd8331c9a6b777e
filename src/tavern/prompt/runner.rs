//! Running a segment, which is to expand its macros.
//!
//! Most texts run more than once, and a later run expands what an earlier one printed. So the data in a segment is taken
//! out before it runs, and put back by macros that only print it.

use std::sync::Arc;

use super::carried::{self, Trace};
use super::explanation::{self, Explanation, Write};
use super::origin::Origin;
use super::segment::{Segment, Trust, Words};
use super::tokenizer::Tokenizer;
use super::tokens::Counter;
use crate::base::error::{Field, Result};
use crate::base::meter::{Meter, Writer};
use crate::data::{Key, Val};
use crate::runtime::Runtime;
use crate::runtime::options::Dialect;
use crate::runtime::store::{Distrust, Scope};
use crate::semantics::javascript;
use crate::template::scene::{Mode, Printed, Scene};
use crate::template::{Context, Source, may_hold_macros};

pub(super) struct Runner<'r, 'c, 'a, 'p> {
    pub context: &'r mut Context<'c, 'a>,
    /// That of the texts of the files.
    pub dialect: Dialect,
    pub counter: Counter,
    pub runs_history_macros: bool,
    pub explanation: Option<Explanation<'p>>,
    /// Texts are rendered here and then copied, so that each takes one allocation, and an empty one none.
    scratch: String,
}

impl<'r, 'c, 'a, 'p> Runner<'r, 'c, 'a, 'p> {
    pub fn new(context: &'r mut Context<'c, 'a>, dialect: Dialect, runs_history_macros: bool, explains: bool) -> Self {
        // Once it has been copied, nothing says which role some data came from. So if one role must not run, no copy does.
        let data_acts = runs_history_macros && !context.runtime.terms().has_verbatim_roles();
        let mut scene = Box::<Scene>::default();
        scene.data_acts = data_acts;
        scene.printed = explains.then(Vec::new);
        context.scene = Some(scene);
        context.has_card = true;
        context.runtime.store.follow_taint(Distrust::Given);
        let explanation = explains.then(Explanation::default);
        let counter = Counter::new(Tokenizer::Cl100k, context.runtime);
        Self { context, dialect, counter, runs_history_macros, explanation, scratch: String::new() }
    }

    /// How far a message of this role is trusted.
    pub fn trust_in_role(&self, role: &str) -> Trust {
        let may_run = self.runs_history_macros && !self.context.runtime.terms().is_verbatim_role(role);
        if may_run { Trust::Chat } else { Trust::Data }
    }

    /// Whether data that is not a whole message may run macros, and be a pattern.
    pub fn data_acts(&self) -> bool {
        self.context.scene.as_ref().is_some_and(|scene| scene.data_acts)
    }

    /// The pattern that a key or a script has come to, if its data has to be made literal. It is paid for.
    pub fn literal_pattern(&mut self, text: &Segment) -> Result<Option<String>> {
        if self.data_acts() { Ok(None) } else { text.with_literal_data(self.meter()) }
    }

    #[inline(always)]
    pub fn meter(&mut self) -> &mut Meter<'a> {
        &mut self.context.runtime.meter
    }

    pub fn scene(&mut self) -> &mut Scene {
        self.context.scene.get_or_insert_default()
    }

    /// Sets what a name such as `{{lastMessage}}` prints, unless the request gives that variable.
    pub fn tell_text(&mut self, variable: &str, text: &str) -> Result<()> {
        let value = self.context.runtime.new_text(text)?;
        self.tell(variable, value)
    }

    pub fn tell_number(&mut self, variable: &str, number: usize) -> Result<()> {
        self.tell(variable, Val::Int(number.try_into().unwrap_or(i64::MAX)))
    }

    fn tell(&mut self, variable: &str, value: Val) -> Result<()> {
        let Runtime { store, heap, meter, .. } = &mut *self.context.runtime;
        store.supply(Key::new(variable), value, heap, meter)
    }

    /// Notes for the explanation that a text is not sent.
    #[inline]
    pub fn leave_out(&mut self, text: &Segment<'p>, reason: &'static str) -> Result<()> {
        let Some(explanation) = &mut self.explanation else { return Ok(()) };
        text.origins().try_for_each(|origin| explanation.note_left_out(origin, reason, &mut self.context.runtime.meter))
    }

    #[inline]
    pub fn run(&mut self, text: Segment<'p>) -> Result<Segment<'p>> {
        self.run_as(text, Mode::Plain)
    }

    /// Runs a copy of a text that is needed again as it is.
    pub fn run_aside(&mut self, text: &Segment<'p>) -> Result<Segment<'p>> {
        text.copy(self.meter()).and_then(|copy| self.run(copy))
    }

    #[inline]
    pub fn run_as(&mut self, text: Segment<'p>, mode: Mode) -> Result<Segment<'p>> {
        if text.trust == Trust::Data || text.is_empty() { Ok(text) } else { self.run_template(text, mode) }
    }

    fn run_template(&mut self, text: Segment<'p>, mode: Mode) -> Result<Segment<'p>> {
        let is_chat = text.trust == Trust::Chat;
        // Only SillyTavern's dialect can keep data and template apart in one text, and its scripts and keys know no other.
        let needs_own_dialect = is_chat
            || matches!(mode, Mode::Key | Mode::Joined)
            || !text.data().is_empty()
            || matches!(text.origin, Origin::Script(..));
        let dialect = if needs_own_dialect { Dialect::SillyTavern } else { self.dialect };
        self.meter().charge(2)?;
        let is_plain = match text.words {
            Words::Typed(typed) if dialect == Dialect::SillyTavern => !typed.may_hold_macros,
            _ => self.meter().charge_bulk(text.text().len()).map(|()| !may_hold_macros(text.text(), dialect))?,
        };
        if is_plain {
            return Ok(text);
        }
        let mut with_holes = None;
        if self.data_acts() {
            self.scene().data = text.data().clone();
        } else if !text.data().is_empty() {
            with_holes = Some(self.with_holes(&text)?);
        }
        let source = match (&with_holes, &text.words) {
            (Some(template), _) => Source::Borrowed(template),
            (None, Words::Typed(typed)) => Source::Shared(&typed.text),
            (None, _) => Source::Borrowed(text.text()),
        };
        let rendered = self.render(source, dialect, if is_chat { Mode::Chat } else { mode }, text.origin)?;
        let trust = match dialect {
            Dialect::SillyTavern => text.trust,
            // One of these has scanned what its macros printed already, and the other never does.
            Dialect::SmartTavern | Dialect::Standard => Trust::Data,
        };
        let Context { runtime, scene, .. } = self.context;
        let scene = scene.get_or_insert_default();
        let mut output = text.successor_with(rendered, trust, std::mem::take(&mut scene.data));
        if let Some(template) = with_holes {
            scene.holes.clear(&mut runtime.meter);
            runtime.meter.release(template.len());
        }
        text.discard(&mut runtime.meter);
        if self.explanation.is_some() {
            self.explain(&mut output)?;
        }
        Ok(output)
    }

    /// The blanks around data stay in the template, so that an argument loses them as it would if it were typed.
    fn with_holes(&mut self, text: &Segment) -> Result<String> {
        let (meter, scene) = (&mut self.context.runtime.meter, self.context.scene.get_or_insert_default());
        let (whole, mut template, mut done) = (text.text(), String::new(), 0);
        for stretch in text.data().iter() {
            let kept = javascript::trim(&whole[stretch.clone()], meter)?;
            let hole = stretch.start + kept.start..stretch.start + kept.end;
            if !hole.is_empty() {
                Writer::new(&mut template, meter).push_str(&whole[done..hole.start])?;
                done = hole.end;
                scene.holes.add(&whole[hole], &mut template, meter)?;
            }
        }
        Writer::new(&mut template, meter).push_str(&whole[done..])?;
        Ok(template)
    }

    fn render(&mut self, source: Source, dialect: Dialect, mode: Mode, origin: Origin<'p>) -> Result<String> {
        self.meter().check_cancel()?;
        self.scene().mode = mode;
        self.context.runtime.store.taint_writes(mode == Mode::Chat || dialect == Dialect::Standard);
        let known = self.context.diagnostics.list.len();
        let mut outcome = self.context.render_into(&mut self.scratch, source, dialect);
        self.context.runtime.store.settle_taint(true);
        let rendered = self.take_rendered();
        if self.context.diagnostics.list.len() > known || outcome.is_err() {
            let field = Arc::new(Field { name: origin.name().into(), text: source.to_shared() });
            for problem in self.context.diagnostics.list[known..].iter_mut().chain(outcome.as_mut().err()) {
                problem.set_field(&field);
            }
            if outcome.is_ok() {
                self.meter().allocate(source.text().len())?;
            }
        }
        outcome.map(|_| rendered)
    }

    /// The meter does not know of the scratch buffer, so a large one is handed over and not kept.
    fn take_rendered(&mut self) -> String {
        const LARGEST_KEPT: usize = 64 << 10;
        if self.scratch.capacity() > LARGEST_KEPT {
            self.scratch.shrink_to_fit();
            return std::mem::take(&mut self.scratch);
        }
        let rendered = self.scratch.clone();
        self.scratch.clear();
        rendered
    }

    /// Notes what the run that made `output` has printed and written.
    #[inline(never)]
    fn explain(&mut self, output: &mut Segment<'p>) -> Result<()> {
        let printed = self.scene().printed.replace(Vec::new()).unwrap_or_default();
        let Some(explanation) = &self.explanation else { return Ok(()) };
        let meter = &mut self.context.runtime.meter;
        let traces = explanation.carried.traces(&printed, meter)?;
        meter.release(printed.len() * Printed::BYTES);
        carried::add_origins(output, &traces, meter)?;
        self.note_writes(output.origin, &traces)
    }

    /// Notes which variables have changed since the last run.
    fn note_writes(&mut self, origin: Origin<'p>, traces: &[Trace<'p>]) -> Result<()> {
        let Some(explanation) = &mut self.explanation else { return Ok(()) };
        let Runtime { store, heap, meter, .. } = &mut *self.context.runtime;
        for (scope, known) in [Scope::Local, Scope::Global].into_iter().zip(&mut explanation.writes) {
            meter.charge(store.written(scope).len() / 8)?;
            for (at, entry) in store.written(scope).iter().enumerate() {
                if at == known.len() {
                    explanation::pay_for_notes(1, meter)?;
                    let (key, name) = (heap.key_of(entry), explanation::excerpt(heap.key_of(entry).name()));
                    // A global variable is among the written ones once it has been read.
                    let is_only_read = scope == Scope::Global && store.is_global_as_given(key, entry.value, heap);
                    known.push(Write {
                        name,
                        value: if is_only_read { entry.value } else { Val::Absent },
                        writers: Vec::new(),
                    });
                }
                let old = std::mem::replace(&mut known[at].value, entry.value);
                if old != entry.value {
                    explanation::pay_for_notes(1, meter)?;
                    known[at].writers.push(origin);
                    let with_text = |value| (value, if let Val::Str(text) = value { heap.text(text) } else { "" });
                    explanation.carried.note_write((origin, traces), [old, entry.value].map(with_text), meter)?;
                }
            }
        }
        Ok(())
    }
}
