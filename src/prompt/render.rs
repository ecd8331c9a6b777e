//! Rendering a layout's texts, and putting them in order as messages.

use std::cmp::Reverse;
use std::sync::Arc;

use super::layout::{Layout, Named, Placement};
use super::messages::Messages;
use crate::data::Key;
use crate::error::{Field, Result, Span};
use crate::meter::Meter;
use crate::options::Dialect;
use crate::semantics::javascript::is_space;
use crate::store::Scope;
use crate::template::Context;

/// A segment once it is rendered: where its text is, and what becomes of that.
#[derive(Clone, Copy)]
struct Rendered {
    text: Span,
    placement: Placement,
}

impl Layout<'_> {
    pub fn render(&self, context: &mut Context, dialect: Dialect) -> Result<Messages> {
        let typed_bytes: usize = self.sources().map(|source| source.text().len()).sum();
        let mut text = String::with_capacity(typed_bytes.min(context.runtime.meter.memory_left()));
        let mut rendered = Vec::<Rendered>::with_capacity(self.segments.len());
        for segment in &self.segments {
            let start = text.len();
            match rendered.last() {
                Some(&Rendered { text: original, placement: Placement::Replaced }) => {
                    render_in_place_of(original, segment.template, &mut text, context, dialect)?
                }
                _ => render(segment.template, &mut text, context, dialect)?,
            }
            rendered.push(Rendered { text: Span::new(start, text.len()), placement: segment.placement });
        }
        let mut messages = Messages::new(text, self.chat.messages(), rendered.len());
        let meter = &mut context.runtime.meter;
        for (at, &Rendered { text, placement }) in rendered.iter().enumerate() {
            match placement {
                Placement::Sent(role) => messages.add(role, None, text, meter)?,
                Placement::Examples => self.add_examples(&mut messages, rendered[at - 1].text, text, meter)?,
                Placement::HistoryOpening => {
                    messages.add("system", None, text, meter)?;
                    add_history(&mut messages, &rendered, meter)?;
                }
                _ => {}
            }
        }
        Ok(messages)
    }

    fn add_examples(&self, messages: &mut Messages, opening: Span, examples: Span, meter: &mut Meter) -> Result<()> {
        const START: &str = "<START>";
        let speakers = [("user_name", "example_user"), ("character_name", "example_assistant")]
            .map(|(variable, name)| (self.initial_text(variable).map_or("", |source| source.text()), name));
        meter.charge(examples.len())?;
        let mut rest = Some(examples);
        while let Some(stretch) = rest {
            let text = messages.text(stretch);
            let is_start =
                |&at: &usize| text.get(at..at + START.len()).is_some_and(|it| it.eq_ignore_ascii_case(START));
            let end = memchr::memchr_iter(b'<', text.as_bytes()).find(is_start);
            rest = end.map(|end| stretch.skip(end + START.len()));
            let block = stripped(stretch.first(end.unwrap_or(text.len())), messages);
            if block.len() > 0 {
                messages.add("system", None, opening, meter)?;
                add_turns(messages, block, speakers, meter)?;
            }
        }
        Ok(())
    }
}

fn stripped(span: Span, messages: &Messages) -> Span {
    let rest = messages.text(span).trim_start_matches(is_space);
    span.skip(span.len() - rest.len()).first(rest.trim_end_matches(is_space).len())
}

/// `speakers` are each one's name in the text, and in the message. What comes before the first turn is not sent.
fn add_turns(
    messages: &mut Messages,
    block: Span,
    speakers: [(&str, &'static str); 2],
    meter: &mut Meter,
) -> Result<()> {
    // The speaker of the turn that is open, and where its text starts.
    let (mut turn, mut rest) = (None, block);
    loop {
        let text = messages.text(rest);
        let starts =
            |name: &str| !name.is_empty() && text.strip_prefix(name).is_some_and(|after| after.starts_with(':'));
        let speaker = speakers.into_iter().find(|(name, _)| starts(name));
        let line_len = text.find('\n').map_or(text.len(), |end| end + 1);
        if speaker.is_some() || line_len == 0 {
            let next = speaker.map(|(written, name)| (name, rest.skip(written.len() + 1).start));
            if let Some((name, start)) = std::mem::replace(&mut turn, next) {
                let said = stripped(Span { start, end: rest.start.max(start) }, messages);
                messages.add("system", Some(name), said, meter)?;
            }
        }
        if line_len == 0 {
            return Ok(());
        }
        rest = rest.skip(line_len);
    }
}

fn add_history(messages: &mut Messages, rendered: &[Rendered], meter: &mut Meter) -> Result<()> {
    let mut placed = Vec::new();
    for segment in rendered {
        if let Placement::InHistory(role, (depth, order)) = segment.placement {
            placed.push((depth, order, role, segment.text));
        }
    }
    placed.sort_by_key(|&(depth, order, ..)| (Reverse(depth), order));
    let (count, mut done) = (messages.history_len(), 0);
    for (depth, _, role, text) in placed {
        let before = count.saturating_sub(depth);
        messages.add_history(done..before);
        messages.add(role, None, text, meter)?;
        done = before;
    }
    messages.add_history(done..count);
    Ok(())
}

fn render(template: Named, out: &mut String, context: &mut Context, dialect: Dialect) -> Result<()> {
    context.runtime.meter.check_cancel()?;
    let known = context.diagnostics.list.len();
    let mut outcome = context.render_into(out, template.source, dialect);
    if context.diagnostics.list.len() > known || outcome.is_err() {
        let field = Arc::new(Field { name: template.name.into(), text: template.source.to_shared() });
        for problem in context.diagnostics.list[known..].iter_mut().chain(outcome.as_mut().err()) {
            problem.set_field(&field);
        }
    }
    outcome
}

/// Renders a card's own prompt, while `{{original}}` is the text of `out` that it replaces.
fn render_in_place_of(
    original: Span,
    template: Named,
    out: &mut String,
    context: &mut Context,
    dialect: Dialect,
) -> Result<()> {
    let (name, runtime) = (Key::new("original"), &mut *context.runtime);
    runtime.store.follow_taint(dialect == Dialect::SillyTavern);
    let (before, original) = (runtime.variable(Scope::Local, name)?, runtime.new_text(&out[original.range()])?);
    runtime.set_variable(Scope::Local, name, original)?;
    // It may hold chat text.
    runtime.store.settle_taint(true);
    render(template, out, context, dialect)?;
    match before {
        Some(before) => context.runtime.set_variable(Scope::Local, name, before)?,
        None => context.runtime.remove_variable(Scope::Local, name)?,
    }
    context.runtime.store.settle_taint(false);
    Ok(())
}
