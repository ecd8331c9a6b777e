//! Why a prompt is as it is: what the stages note when they are asked to, and its JSON form.

use super::carried::Carried;
use super::origin::Origin;
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::platform::HashSet;
use crate::data::sink::{Sink, built};
use crate::data::{Val, Value};
use crate::semantics::text::prefix;
use crate::tavern::files::CardField;

/// What one note may take, here and in the JSON, since the texts in it are cut short.
const NOTE_BYTES: usize = 2048;
const EXCERPT_LENGTH: usize = 120;

pub(super) const NO_ROOM: &str = "it does not fit the token budget";

#[derive(Default)]
pub(super) struct Explanation<'p> {
    pub token_budget: Option<usize>,
    pub context_tokens: Option<usize>,
    /// The tokens of each, if they can be counted, and the messages that were joined to make it.
    pub messages: Vec<(Option<usize>, Vec<Part<'p>>)>,
    pub carried: Carried<'p>,
    left_out: Vec<(Origin<'p>, &'static str)>,
    lore: Vec<LoreNote<'p>>,
    pub scripts: Vec<ScriptNote<'p>>,
    /// For the local and the global table, each variable that was written, in the order of the store's.
    pub writes: [Vec<Write<'p>>; 2],
}

pub(super) struct Part<'p> {
    pub bytes: usize,
    pub tokens: Option<usize>,
    pub sources: Vec<Origin<'p>>,
}

pub(super) struct LoreNote<'p> {
    pub entry: Origin<'p>,
    /// The round in which it became active, from 1.
    pub round: Option<usize>,
    pub key: Option<&'p str>,
    pub reason: &'static str,
    /// The text that holds the key.
    pub found_in: Option<Origin<'p>>,
    /// What ruled it out.
    pub secondary_key: Option<&'p str>,
    pub winner: Option<Origin<'p>>,
}

pub(super) struct ScriptNote<'p> {
    pub script: Origin<'p>,
    /// Why it does nothing.
    pub skipped: Option<String>,
    pub changes: Vec<Change<'p>>,
}

/// What one script did to one text: how many matches it had, and the first with its replacement.
pub(super) struct Change<'p> {
    pub text: Origin<'p>,
    pub matches: usize,
    pub found: String,
    pub replacement: String,
}

pub(super) struct Write<'p> {
    pub name: String,
    /// The value that it was last seen with.
    pub value: Val,
    pub writers: Vec<Origin<'p>>,
}

pub(super) fn excerpt(text: &str) -> String {
    let start = prefix(text, EXCERPT_LENGTH);
    if start.len() < text.len() { format!("{start}...") } else { text.into() }
}

pub(super) fn pay_for_notes(count: usize, meter: &mut Meter) -> Result<()> {
    meter.allocate(count.saturating_mul(NOTE_BYTES))
}

impl<'p> Explanation<'p> {
    pub fn note_message(&mut self, tokens: Option<usize>, parts: Vec<Part<'p>>, meter: &mut Meter) -> Result<()> {
        pay_for_notes(parts.iter().map(|part| part.sources.len()).sum(), meter)?;
        self.messages.push((tokens, parts));
        Ok(())
    }

    pub fn note_left_out(&mut self, origin: Origin<'p>, reason: &'static str, meter: &mut Meter) -> Result<()> {
        pay_for_notes(1, meter).map(|()| self.left_out.push((origin, reason)))
    }

    pub fn note_lore(&mut self, note: LoreNote<'p>, meter: &mut Meter) -> Result<()> {
        pay_for_notes(1, meter).map(|()| self.lore.push(note))
    }

    /// `overhead` is the tokens that a prompt takes beside its messages.
    pub fn to_value(&self, overhead: usize) -> Value {
        let total =
            self.messages.iter().try_fold(overhead, |total, (tokens, _)| Some(total.saturating_add((*tokens)?)));
        let sources = self.messages.iter().flat_map(|(_, parts)| parts).flat_map(|part| &part.sources);
        let sent: HashSet<_> = sources.map(|origin| origin.identity()).collect();
        // Only examples can be cut in part.
        let is_left_out = |(origin, reason): &&(Origin, &str)| {
            let is_example = matches!(origin, Origin::Card(CardField::Examples) | Origin::Lore(..));
            !sent.contains(&origin.identity()) || is_example && *reason == NO_ROOM
        };
        built(|out| {
            out.object(|out| {
                write_count(out.field("tokens"), total);
                write_count(out.field("token_budget"), self.token_budget);
                write_count(out.field("context"), self.context_tokens);
                out.field("messages").list(&self.messages, |out, (tokens, parts)| {
                    out.object(|out| {
                        write_count(out.field("tokens"), *tokens);
                        write_origins(out.field("sources"), parts.iter().flat_map(|part| &part.sources));
                        if parts.len() > 1 {
                            out.field("parts").list(parts, |out, part| out.object(|out| part.write(out)));
                        }
                    });
                });
                out.field("left_out").list(self.left_out.iter().filter(is_left_out), |out, (origin, reason)| {
                    out.object(|out| {
                        origin.write(out);
                        out.field("reason").text(reason);
                        if *reason == NO_ROOM {
                            out.field("is_cut").scalar(Val::True);
                        }
                    });
                });
                out.field("lore").list(&self.lore, |out, note| out.object(|out| note.write(out)));
                out.field("scripts").list(&self.scripts, |out, note| out.object(|out| note.write(out)));
                for (field, writes) in ["variables", "globals"].into_iter().zip(&self.writes) {
                    out.field(field).list(writes.iter().filter(|write| !write.writers.is_empty()), |out, write| {
                        out.object(|out| {
                            out.field("name").text(&write.name);
                            write_origins(out.field("set_by"), &write.writers);
                        });
                    });
                }
            });
        })
    }
}

impl Part<'_> {
    fn write(&self, out: &mut impl Sink) {
        write_count(out.field("bytes"), Some(self.bytes));
        write_count(out.field("tokens"), self.tokens);
        write_origins(out.field("sources"), &self.sources);
    }
}

impl LoreNote<'_> {
    fn write(&self, out: &mut impl Sink) {
        self.entry.write(out);
        out.field("active").scalar(self.round.is_some().into());
        out.field("reason").text(self.reason);
        if let Some(key) = self.key {
            out.field("key").text(&excerpt(key));
        }
        if let Some(origin) = self.found_in {
            out.field("found_in").object(|out| origin.write(out));
        }
        if let Some(key) = self.secondary_key {
            out.field("secondary_key").text(&excerpt(key));
        }
        if let Some(winner) = self.winner {
            out.field("winner").object(|out| winner.write(out));
        }
        if self.round.is_some() {
            write_count(out.field("round"), self.round);
        }
    }
}

impl ScriptNote<'_> {
    fn write(&self, out: &mut impl Sink) {
        self.script.write(out);
        if let Some(reason) = &self.skipped {
            out.field("reason").text(reason);
        }
        out.field("changes").list(&self.changes, |out, change| {
            out.object(|out| {
                out.field("source").object(|out| change.text.write(out));
                write_count(out.field("matches"), Some(change.matches));
                out.field("found").text(&change.found);
                out.field("replacement").text(&change.replacement);
            });
        });
    }
}

fn write_count(out: &mut impl Sink, count: Option<usize>) {
    out.scalar(count.map_or(Val::None, |count| Val::Int(count.try_into().unwrap_or(i64::MAX))));
}

fn write_origins<'o>(out: &mut impl Sink, origins: impl IntoIterator<Item = &'o Origin<'o>>) {
    out.list(origins, |out, origin| out.object(|out| origin.write(out)));
}
