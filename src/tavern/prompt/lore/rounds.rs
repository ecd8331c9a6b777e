//! The rounds in which entries become active.
//!
//! After the first, a round tries only the entries whose outcome may have changed. So a long chain of entries costs no
//! more than its length.

use rand::RngExt;

use super::agenda::{Agenda, RoundKind};
use super::allowance::Allowance;
use super::books::{self, BookInUse};
use super::candidate::{self, Candidate, Verdict};
use super::groups::Groups;
use super::keys::Keys;
use super::scan::{CONTENT, FOR_ALL, Scan};
use super::{reasons, timed};
use crate::base::error::Result;
use crate::base::meter::Meter;
use crate::base::sorting;
use crate::data::Value;
use crate::semantics::javascript::is_space;
use crate::tavern::files::{Activation, Entry, TimedLore};
use crate::tavern::prompt::card_texts::CardTexts;
use crate::tavern::prompt::chat::Chat;
use crate::tavern::prompt::origin::Origin;
use crate::tavern::prompt::runner::Runner;
use crate::tavern::prompt::segment::Segment;
use crate::tavern::prompt::settings::{LoreSettings, PersonaPosition};
use crate::tavern::prompt::turns::Turns;

/// What keys may be looked for in.
pub(in crate::tavern::prompt) struct Scanned<'s, 'p> {
    pub turns: &'s Turns<'p>,
    pub card: &'s CardTexts<'p>,
    pub quiet_prompt: Option<&'s Segment<'p>>,
}

pub(in crate::tavern::prompt) struct Chosen<'p> {
    /// The entries in the order in which they became active, each with its content after it has run.
    pub active: Vec<(&'p Entry, Segment<'p>)>,
    /// For the response, if the chat had some or has some now.
    pub timed_lore: Option<Value>,
    /// How many the lore budget dropped.
    pub cut: usize,
}

pub(in crate::tavern::prompt) fn choose<'p>(
    chat: &'p Chat,
    scanned: Scanned<'_, 'p>,
    token_budget: Option<usize>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Chosen<'p>> {
    let settings = &chat.settings().lore;
    let notes = notes_of(chat, &scanned, runner)?;
    let books = books::in_use(chat);
    let now = scanned.turns.messages.len();
    let mut all = candidate::in_order(&books, chat, now, runner.meter())?;
    let given = chat.metadata().and_then(|metadata| metadata.timed_lore.as_deref());
    let mut records = match given {
        Some(given) => timed::apply(given, (&books, &mut all), now as i64, runner.meter())?,
        None => TimedLore::default(),
    };
    let mut chosen = Chosen { active: Vec::new(), timed_lore: None, cut: 0 };
    if !all.is_empty() {
        let mut rounds = Rounds::new(&books, all, scanned.turns, settings);
        rounds.allowance = token_budget.map(|tokens| Allowance::new(tokens, settings));
        rounds.first_scan(&books, (scanned.card, &notes), runner)?;
        rounds.run(runner)?;
        timed::start(&mut records, (&books, &rounds.all), now as i64, runner.meter())?;
        if runner.explanation.is_some() {
            rounds.scan_messages(usize::MAX, runner.meter())?;
            reasons::note_all(&rounds.all, &mut rounds.keys, runner)?;
        }
        chosen.cut = rounds.all.iter().filter(|candidate| candidate.verdict == Verdict::OverBudget).count();
        chosen.active = rounds.active;
    }
    chosen.timed_lore = (given.is_some() || !records.is_empty()).then(|| records.to_value());
    Ok(chosen)
}

/// The texts beside the chat that every entry sees, once they have run.
fn notes_of<'p>(
    chat: &'p Chat,
    scanned: &Scanned<'_, 'p>,
    runner: &mut Runner<'_, '_, '_, 'p>,
) -> Result<Vec<Segment<'p>>> {
    let (settings, mut notes) = (chat.settings(), Vec::new());
    if settings.lore.scans_notes {
        for (_, _, prompt) in &scanned.card.placed_prompts {
            notes.push(runner.run_aside(prompt)?);
        }
        if settings.note.is_due(scanned.turns.user_count) {
            notes.push(runner.run(Segment::typed(&settings.note.text, Origin::Note))?);
        }
    }
    if settings.persona.position == PersonaPosition::AtDepth {
        notes.push(runner.run_aside(&scanned.card.persona_as_given)?);
    }
    if let Some(prompt) = scanned.quiet_prompt {
        notes.push(prompt.copy(runner.meter())?);
    }
    Ok(notes)
}

struct Rounds<'s, 'p> {
    settings: &'p LoreSettings,
    turns: &'s Turns<'p>,
    all: Vec<Candidate<'p>>,
    /// For each book, the place in `all` of each of its entries.
    places: Vec<Vec<usize>>,
    agenda: Agenda,
    keys: Keys<'p>,
    groups: Groups<'p>,
    allowance: Option<Allowance>,
    /// The entries that wait for a level of recursion, the lowest last, and the highest level that is open.
    delayed: Vec<usize>,
    open_level: u32,
    /// Whether a round has added to the scan text.
    has_content: bool,
    active: Vec<(&'p Entry, Segment<'p>)>,
}

impl<'s, 'p> Rounds<'s, 'p> {
    fn new(books: &[BookInUse], all: Vec<Candidate<'p>>, turns: &'s Turns<'p>, settings: &'p LoreSettings) -> Self {
        let mut places: Vec<_> = books.iter().map(|book| vec![0; book.lorebook.enabled.len()]).collect();
        for (at, candidate) in all.iter().enumerate() {
            places[candidate.book][candidate.place] = at;
        }
        let mut delayed: Vec<_> = (0..all.len()).filter(|&at| all[at].entry.level > 0).collect();
        sorting::sort_by_key(&mut delayed, |&at| std::cmp::Reverse(all[at].entry.level));
        Self {
            settings,
            turns,
            agenda: Agenda::new(all.len()),
            all,
            places,
            keys: Keys::new(Scan::default(), settings),
            groups: Groups { taken: Default::default(), uses_scoring: settings.uses_group_scoring },
            allowance: None,
            delayed,
            open_level: 0,
            has_content: false,
            active: Vec::new(),
        }
    }

    /// Only what some entry can see is scanned.
    fn first_scan(
        &mut self,
        books: &[BookInUse<'p>],
        (card, notes): (&CardTexts<'p>, &[Segment<'p>]),
        runner: &mut Runner,
    ) -> Result<()> {
        // An explanation says whether a key misses only by its case.
        let mut cases = vec![[runner.explanation.is_some(), false]; books.len()];
        let (mut deepest, mut further_texts) = (0, 0);
        for Candidate { entry, book, .. } in self.all.iter().filter(|candidate| candidate.is_open()) {
            let manner = self.keys.manner_of(entry);
            cases[*book][usize::from(manner.is_case_sensitive)] = true;
            cases[*book][0] |= manner.is_case_sensitive && entry.all_keys().any(|key| !key.hints.is_empty());
            deepest = deepest.max(manner.reach.depth);
            further_texts |= entry.further_texts;
        }
        let meter = runner.meter();
        for (book, cases) in books.iter().zip(cases) {
            self.keys.scan.add_book(&book.lorebook.book, cases, meter)?;
        }
        self.scan_messages(deepest, meter)?;
        let texts = [
            &card.persona,
            &card.description,
            &card.personality,
            &card.depth_prompt,
            &card.scenario,
            &card.creator_notes,
        ];
        let texts = (0..).zip(texts).map(|(number, text)| (1 << number, text));
        for (bit, text) in texts.chain(notes.iter().map(|note| (FOR_ALL, note))) {
            if bit & (further_texts | FOR_ALL) != 0 && !text.is_empty() {
                self.keys.scan.add_other((bit, false), (text.origin, text.text()), meter)?;
            }
        }
        Ok(())
    }

    /// Has the scan hold the messages up to this depth.
    fn scan_messages(&mut self, depth: usize, meter: &mut Meter) -> Result<()> {
        let scan = &mut self.keys.scan;
        for message in self.turns.messages.iter().rev().take(depth).skip(scan.message_count()) {
            let (speaker, text) = (self.turns.speaker_of(message), message.content.text());
            meter.borrow(speaker.len() + text.len())?;
            let line = if self.settings.includes_names { &[speaker, ": ", text].concat() } else { text };
            scan.add_message(message.content.origin, line.trim_matches(is_space), meter)?;
        }
        Ok(())
    }

    fn run(&mut self, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        self.open_next_level();
        // The first round is like a deeper one.
        let (mut kind, mut tried) = (RoundKind::Deeper, (0..self.all.len()).collect::<Vec<_>>());
        for round in 1.. {
            runner.meter().charge(16 + 2 * tried.len())?;
            self.keys.sees_content = kind == RoundKind::Usual;
            let mut matched = self.find_matches(&tried, (round, kind), runner)?;
            sorting::sort_by_key(&mut matched, |&at| !self.all[at].is_held);
            self.groups.thin_out(&matched, &mut self.all, &mut self.keys, runner)?;
            let first_new = self.active.len();
            for at in matched {
                match self.all[at].verdict {
                    Verdict::Active { .. } => self.activate(at, runner)?,
                    Verdict::LostInGroup => self.agenda.add_to_both(at),
                    _ => {}
                }
            }
            if round == self.settings.most_rounds {
                break;
            }
            let Some(next) = self.next_kind(kind, first_new, runner.meter())? else { break };
            self.scan_content(first_new, runner)?;
            (kind, tried) = (next, self.agenda.take(next));
        }
        Ok(())
    }

    /// The kind of the next round, if there is one. What it is to scan or open is made ready.
    fn next_kind(&mut self, last: RoundKind, first_new: usize, meter: &mut Meter) -> Result<Option<RoundKind>> {
        let has_tokens = self.allowance.as_ref().is_none_or(|allowance| !allowance.is_used_up);
        let has_new_content = self.active[first_new..].iter().any(|(entry, _)| !entry.prevents_recursion);
        if self.settings.is_recursive
            && has_tokens
            && (has_new_content || last == RoundKind::Deeper && self.has_content)
        {
            return Ok(Some(RoundKind::Usual));
        }
        let (depth, deepest) = (self.keys.depth, self.settings.deepest);
        let may_deepen = depth <= self.turns.messages.len() && (deepest == 0 || depth <= deepest);
        if has_tokens && may_deepen && self.active.len() < self.settings.fewest_active {
            self.keys.depth += 1;
            self.keys.scan.forget_joined(meter);
            self.scan_messages(depth + 1, meter)?;
            if depth == 0 {
                (0..self.all.len()).for_each(|at| self.agenda.add_to_both(at));
            }
            for &(book, place) in self.keys.scan.stirred_at(depth) {
                self.agenda.add_to_both(self.places[book][place]);
            }
            return Ok(Some(RoundKind::Deeper));
        }
        Ok(self.open_next_level().then_some(RoundKind::Usual))
    }

    /// Says whether there was one.
    fn open_next_level(&mut self) -> bool {
        let Some(&lowest) = self.delayed.last() else { return false };
        self.open_level = self.all[lowest].entry.level;
        while let Some(at) = self.delayed.pop_if(|at| self.all[*at].entry.level == self.open_level) {
            self.agenda.add(RoundKind::Usual, at);
        }
        true
    }

    /// The entries that may do otherwise in a later round, without a new sighting of a key, go on the agenda.
    fn find_matches(
        &mut self,
        tried: &[usize],
        (round, kind): (usize, RoundKind),
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<Vec<usize>> {
        let other_kind = if kind == RoundKind::Usual { RoundKind::Deeper } else { RoundKind::Usual };
        let mut matched = Vec::new();
        for &at in tried {
            let candidate = &mut self.all[at];
            let entry = candidate.entry;
            if !candidate.is_open() || candidate.level() > self.open_level {
                continue;
            }
            let sits_out = match kind {
                RoundKind::Usual => entry.excludes_recursion && self.settings.is_recursive && !candidate.is_held,
                RoundKind::Deeper => candidate.level() > 0,
            };
            if sits_out {
                self.agenda.add(other_kind, at);
            } else if candidate.is_held
                || entry.activation != Activation::ByKeys
                || self.keys.test(candidate, runner)?
            {
                // This stands until the groups, its chance or the budget say otherwise.
                candidate.verdict = Verdict::Active { round };
                matched.push(at);
            } else if self.keys.has_searched {
                self.agenda.add_to_both(at);
            } else if candidate.verdict == Verdict::SecondaryKeysFailed && round > 1 {
                self.agenda.add(other_kind, at);
            }
        }
        Ok(matched)
    }

    fn activate(&mut self, at: usize, runner: &mut Runner<'_, '_, '_, 'p>) -> Result<()> {
        let candidate = &mut self.all[at];
        let entry = candidate.entry;
        if self.allowance.as_ref().is_some_and(|allowance| allowance.is_used_up) && !entry.ignores_budget {
            candidate.verdict = Verdict::OverBudget;
            return Ok(());
        }
        let has_to_roll = entry.probability < 100.0 && !candidate.is_held;
        if has_to_roll && runner.context.runtime.random().random::<f64>() * 100.0 >= entry.probability {
            candidate.verdict = Verdict::FailedRoll;
            return Ok(());
        }
        let content = runner.run(Segment::typed(&entry.content, candidate.origin()))?;
        if let Some(allowance) = &mut self.allowance
            && !allowance.admits(content.text(), entry.ignores_budget, runner)?
        {
            candidate.verdict = Verdict::OverBudget;
            return Ok(());
        }
        if !entry.group.is_empty() {
            runner.meter().charge_bulk(entry.group.len())?;
            self.groups.taken.entry(&entry.group).or_insert(at);
        }
        self.active.push((entry, content));
        Ok(())
    }

    /// Adds the content of this round to the scan text.
    fn scan_content(&mut self, first_new: usize, runner: &mut Runner) -> Result<()> {
        let new = self.active[first_new..].iter().filter(|(entry, _)| !entry.prevents_recursion);
        let contents: Vec<_> = new.clone().map(|(_, content)| content.text()).collect();
        if let Some(allowance) = &mut self.allowance {
            allowance.end_round(&contents, runner)?;
        }
        if matches!(contents[..], [] | [""]) {
            return Ok(());
        }
        self.has_content = true;
        for (number, (_, content)) in new.enumerate() {
            let piece = (content.origin, content.text());
            for (book, place) in self.keys.scan.add_other((CONTENT, number > 0), piece, runner.meter())? {
                self.agenda.add(RoundKind::Usual, self.places[book][place]);
            }
        }
        Ok(())
    }
}
