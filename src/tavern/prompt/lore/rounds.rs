//! The rounds in which entries become active.
//!
//! After the first, a round tries only the entries whose outcome may have changed. So a long chain of entries costs no
//! more than its length.

use rand::RngExt;

use super::candidate::{self, Candidate, Verdict};
use super::groups::Groups;
use super::keys::Keys;
use super::scan::Scan;
use crate::base::error::Result;
use crate::semantics::javascript::is_space;
use crate::tavern::files::{Activation, Entry, Lorebook};
use crate::tavern::prompt::budget::tokens_of;
use crate::tavern::prompt::card_texts::CardTexts;
use crate::tavern::prompt::chat::Chat;
use crate::tavern::prompt::explanation::LoreNote;
use crate::tavern::prompt::origin::Owner;
use crate::tavern::prompt::runner::Runner;
use crate::tavern::prompt::segment::Segment;
use crate::tavern::prompt::settings::LoreSettings;
use crate::tavern::prompt::turns::Turns;

/// What is scanned: the chat, the card's texts, and the author's note if it is due.
type Scanned<'s, 'p> = (&'s Turns<'p>, &'s CardTexts<'p>, Option<Segment<'p>>);

/// The entries that become active, in that order, each with its content after it has run.
pub(in crate::tavern::prompt) fn choose<'p>(
    chat: &'p Chat,
    (turns, card, note): Scanned<'_, 'p>,
    token_budget: Option<usize>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Vec<(&'p Entry, Segment<'p>)>> {
    let settings = &chat.settings().lore;
    let mut notes = Vec::new();
    if settings.scans_notes {
        notes.push(runner.run_aside(&card.depth_prompt)?);
        notes.extend(note.map(|note| runner.run(note)).transpose()?);
    }
    let global = (0..).zip(chat.global_lorebooks()).map(|(place, lorebook)| (Owner::Global(place), lorebook));
    let of_card = chat.own_card().and_then(|card| card.lorebook()).filter(|_| chat.settings().uses_card_lorebook);
    let books: Vec<_> = global.chain(of_card.map(|lorebook| (Owner::Card, lorebook))).collect();
    if books.is_empty() {
        return Ok(Vec::new());
    }
    let all = candidate::in_order(&books, settings.strategy, turns.messages.len(), runner.meter())?;
    let mut scan = first_scan(&books, &all, (turns, card), settings, runner)?;
    for note in notes {
        scan.add_for_all(note.text(), runner.meter())?;
    }
    let mut rounds = Rounds::new(&books, all, Keys::new(scan, settings), settings, token_budget);
    rounds.run(runner)?;
    if let Some(explanation) = &mut runner.explanation {
        for candidate in &rounds.all {
            let round = if let Verdict::Active { round } = candidate.verdict { Some(round) } else { None };
            let note = LoreNote { entry: candidate.origin(), round, key: candidate.key, reason: candidate.reason() };
            explanation.note_lore(note, &mut runner.context.runtime.meter)?;
        }
    }
    Ok(rounds.active)
}

/// Only what some entry can see is scanned.
fn first_scan<'p>(
    books: &[(Owner, &'p Lorebook)],
    all: &[Candidate<'p>],
    (turns, card): (&Turns<'p>, &CardTexts<'p>),
    settings: &LoreSettings,
    runner: &mut Runner,
) -> Result<Scan<'p>> {
    let (mut cases, mut deepest, mut further_texts) = (vec![[false; 2]; books.len()], 0, 0);
    for Candidate { entry, book, .. } in all.iter().filter(|candidate| candidate.is_open()) {
        cases[*book][usize::from(entry.is_case_sensitive.unwrap_or(settings.is_case_sensitive))] = true;
        deepest = deepest.max(entry.scan_depth.unwrap_or(settings.depth));
        further_texts |= entry.further_texts;
    }
    let (mut scan, meter) = (Scan::default(), runner.meter());
    for ((_, lorebook), cases) in books.iter().zip(cases) {
        scan.add_book(&lorebook.book, cases, meter)?;
    }
    for (depth, message) in turns.messages.iter().rev().take(deepest).enumerate() {
        let (speaker, text) = (turns.speaker_of(message), message.content.text());
        meter.borrow(speaker.len() + text.len())?;
        let line = if settings.includes_names { &[speaker, ": ", text].concat() } else { text };
        scan.add_message(depth, line.trim_matches(is_space), meter)?;
    }
    let texts =
        [&card.persona, &card.description, &card.personality, &card.depth_prompt, &card.scenario, &card.creator_notes];
    for (number, text) in texts.into_iter().enumerate().filter(|(number, _)| further_texts >> number & 1 == 1) {
        scan.add_further_text(number, text.text(), meter)?;
    }
    Ok(scan)
}

/// The tokens that lore may take.
struct LoreBudget {
    limit: usize,
    /// What earlier rounds added to the scan text.
    scanned: usize,
    is_used_up: bool,
}

struct Rounds<'p> {
    settings: &'p LoreSettings,
    all: Vec<Candidate<'p>>,
    /// For each book, the place in `all` of each of its entries.
    places: Vec<Vec<usize>>,
    keys: Keys<'p>,
    groups: Groups<'p>,
    budget: Option<LoreBudget>,
    /// The entries that wait for a level of recursion, the lowest last, and the highest level that is open.
    delayed: Vec<usize>,
    open_level: u32,
    active: Vec<(&'p Entry, Segment<'p>)>,
}

impl<'p> Rounds<'p> {
    fn new(
        books: &[(Owner, &'p Lorebook)],
        all: Vec<Candidate<'p>>,
        keys: Keys<'p>,
        settings: &'p LoreSettings,
        token_budget: Option<usize>,
    ) -> Self {
        let mut places: Vec<_> = books.iter().map(|(_, lorebook)| vec![0; lorebook.enabled.len()]).collect();
        for (at, candidate) in all.iter().enumerate() {
            places[candidate.book][candidate.place] = at;
        }
        let mut delayed: Vec<_> = (0..all.len()).filter(|&at| all[at].entry.level > 0).collect();
        delayed.sort_by_key(|&at| std::cmp::Reverse(all[at].entry.level));
        let budget = token_budget.map(|tokens| {
            let share = (tokens.saturating_mul(settings.budget_percent).saturating_add(50) / 100).max(1);
            let limit = if settings.budget_cap > 0 { share.min(settings.budget_cap) } else { share };
            LoreBudget { limit, scanned: 0, is_used_up: false }
        });
        let groups = Groups { taken: Default::default(), uses_scoring: settings.uses_group_scoring };
        Self { settings, all, places, keys, groups, budget, delayed, open_level: 0, active: Vec::new() }
    }

    fn run(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let mut tried: Vec<_> = (0..self.all.len()).filter(|&at| self.all[at].entry.level == 0).collect();
        let mut next = self.open_next_level();
        for round in 1.. {
            self.keys.scan.stirred.clear();
            let mut matched = self.find_matches(&tried, round, &mut next, runner)?;
            let before_groups = matched.clone();
            self.groups.thin_out(&mut matched, &mut self.all, &mut self.keys, runner)?;
            next.extend(before_groups.into_iter().filter(|&at| self.all[at].verdict == Verdict::LostInGroup));
            let first_new = self.active.len();
            self.activate(&matched, round, runner)?;
            if round == self.settings.most_rounds {
                break;
            }
            if !self.recurses(first_new, runner)? {
                if self.delayed.is_empty() {
                    break;
                }
                next.extend(self.open_next_level());
            }
            next.extend(self.keys.scan.stirred.iter().map(|&(book, place)| self.places[book][place]));
            runner.meter().charge(16 + 2 * next.len())?;
            next.sort_unstable();
            next.dedup();
            tried = std::mem::take(&mut next);
        }
        Ok(())
    }

    /// Gives the entries of that level.
    fn open_next_level(&mut self) -> Vec<usize> {
        let Some(&lowest) = self.delayed.last() else { return Vec::new() };
        self.open_level = self.all[lowest].entry.level;
        let first = self.delayed.partition_point(|&at| self.all[at].entry.level > self.open_level);
        self.delayed.split_off(first)
    }

    /// The entries that did not match, but have keys that the index cannot watch, are added to `next`.
    fn find_matches(
        &mut self,
        tried: &[usize],
        round: usize,
        next: &mut Vec<usize>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Vec<usize>> {
        let mut matched = Vec::new();
        for &at in tried {
            let candidate = &mut self.all[at];
            let entry = candidate.entry;
            if !candidate.is_open() || entry.level > self.open_level || entry.excludes_recursion && round > 1 {
                continue;
            }
            if entry.activation != Activation::ByKeys || self.keys.test(candidate, runner)? {
                // This stands until the groups, its chance or the budget say otherwise.
                candidate.verdict = Verdict::Active { round };
                matched.push(at);
            } else if entry.has_unindexed_keys {
                next.push(at);
            }
        }
        Ok(matched)
    }

    fn activate(&mut self, matched: &[usize], round: usize, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let mut tokens = self.budget.as_ref().map_or(0, |budget| budget.scanned);
        for &at in matched {
            let candidate = &mut self.all[at];
            let entry = candidate.entry;
            candidate.verdict = Verdict::OverBudget;
            if self.budget.as_ref().is_some_and(|budget| budget.is_used_up) && !entry.ignores_budget {
                continue;
            }
            if entry.probability < 100.0 && runner.context.runtime.random().random::<f64>() * 100.0 >= entry.probability
            {
                candidate.verdict = Verdict::FailedRoll;
                continue;
            }
            let content = runner.run(Segment::typed(&entry.content, candidate.origin()))?;
            if let Some(budget) = &mut self.budget {
                tokens += tokens_of(content.text(), runner.context.runtime)?;
                if tokens >= budget.limit && !entry.ignores_budget {
                    budget.is_used_up = true;
                    continue;
                }
            }
            candidate.verdict = Verdict::Active { round };
            runner.meter().charge_bulk(entry.group.len())?;
            self.groups.taken.extend((!entry.group.is_empty()).then_some(&*entry.group));
            self.active.push((entry, content));
        }
        Ok(())
    }

    /// Adds the content of this round to the scan text, and says whether that calls for another round.
    fn recurses(&mut self, first_new: usize, runner: &mut Runner) -> Result<bool> {
        let new = self.active[first_new..].iter().filter(|(entry, _)| !entry.prevents_recursion);
        let contents: Vec<_> = new.map(|(_, content)| content.text()).collect();
        if !self.settings.is_recursive
            || contents.is_empty()
            || self.budget.as_ref().is_some_and(|budget| budget.is_used_up)
        {
            return Ok(false);
        }
        runner.meter().borrow(contents.iter().map(|content| content.len() + 1).sum())?;
        let text = contents.join("\n");
        if let Some(budget) = &mut self.budget {
            budget.scanned += tokens_of(&text, runner.context.runtime)?;
        }
        self.keys.scan.add_for_all(&text, runner.meter()).map(|()| true)
    }
}
