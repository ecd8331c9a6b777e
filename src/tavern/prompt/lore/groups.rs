//! Inclusion groups: of the matches that share a name, one survives.

use rand::RngExt;

use super::candidate::{Candidate, Verdict};
use super::keys::Keys;
use crate::base::error::Result;
use crate::base::platform::HashMap;
use crate::tavern::prompt::runner::Runner;

/// What a name of an entry takes while its round lasts.
const NAME_BYTES: usize = 128;

pub(super) struct Groups<'p> {
    /// The whole `group` of each active entry, and the place of that entry.
    pub taken: HashMap<&'p str, usize>,
    pub uses_scoring: bool,
}

fn is_standing(candidate: &Candidate) -> bool {
    matches!(candidate.verdict, Verdict::Active { .. })
}

fn rule_out(candidate: &mut Candidate, verdict: Verdict, winner: Option<usize>) {
    candidate.verdict = verdict;
    candidate.winner = winner;
}

impl<'p> Groups<'p> {
    /// Gives a verdict to the losers among `matched`, which are places in `all`.
    pub fn thin_out(
        &self,
        matched: &[usize],
        all: &mut [Candidate<'p>],
        keys: &mut Keys<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let (mut groups, mut places, mut names) = (Vec::<(&str, Vec<usize>)>::new(), HashMap::default(), 0);
        for &at in matched {
            runner.meter().charge_scan(all[at].entry.group.len())?;
            for name in all[at].entry.group_names() {
                runner.meter().hold(NAME_BYTES)?;
                runner.meter().charge(4)?;
                names += 1;
                let place = *places.entry(name).or_insert(groups.len());
                if place == groups.len() {
                    groups.push((name, Vec::new()));
                }
                groups[place].1.push(at);
            }
        }
        groups.retain(|(_, members)| !settled_by_timing(members, all));
        for (_, members) in &groups {
            self.drop_low_scores(members, all, keys, runner)?;
        }
        for (name, mut members) in groups {
            if let Some(&holder) = self.taken.get(name) {
                members.into_iter().for_each(|at| rule_out(&mut all[at], Verdict::GroupTaken, Some(holder)));
                continue;
            }
            members.retain(|&at| is_standing(&all[at]));
            let winner = winner_of(&members, all, runner);
            for at in members.into_iter().filter(|&at| Some(at) != winner) {
                rule_out(&mut all[at], Verdict::LostInGroup, winner);
            }
        }
        runner.meter().release(names * NAME_BYTES);
        Ok(())
    }

    fn drop_low_scores(
        &self,
        members: &[usize],
        all: &mut [Candidate<'p>],
        keys: &mut Keys<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let is_scored = |candidate: &Candidate| candidate.entry.uses_group_scoring.unwrap_or(self.uses_scoring);
        if !members.iter().any(|&at| is_scored(&all[at])) {
            return Ok(());
        }
        let scores = members.iter().map(|&at| keys.score(&all[at], runner)).collect::<Result<Vec<_>>>()?;
        let Some((&best, &leader)) = scores.iter().zip(members).rev().max_by_key(|&(score, _)| score) else {
            return Ok(());
        };
        for (&at, score) in members.iter().zip(scores) {
            if score < best && is_scored(&all[at]) {
                rule_out(&mut all[at], Verdict::LostInGroup, Some(leader));
            }
        }
        Ok(())
    }
}

/// If any are held, only those survive, and of those only the ones that are not cooling. Says whether any are.
fn settled_by_timing(members: &[usize], all: &mut [Candidate]) -> bool {
    let Some(&held) = members.iter().find(|&&at| all[at].is_held) else { return false };
    for &at in members {
        if !all[at].is_held || all[at].is_cooling {
            let winner = (!all[at].is_held).then_some(held);
            rule_out(&mut all[at], Verdict::LostInGroup, winner);
        }
    }
    true
}

/// The highest `order` of those that override, or else one drawn by weight.
fn winner_of(members: &[usize], all: &[Candidate], runner: &mut Runner) -> Option<usize> {
    let entry = |at: &usize| all[*at].entry;
    let overriding = members.iter().filter(|at| entry(at).overrides_group);
    if let Some(&highest) = overriding.min_by(|a, b| entry(b).order.total_cmp(&entry(a).order)) {
        return Some(highest);
    }
    if members.len() <= 1 {
        return members.first().copied();
    }
    let total: f64 = members.iter().map(|at| entry(at).group_weight).sum();
    let mut left = runner.context.runtime.random().random::<f64>() * total;
    let is_drawn = |at: &&usize| {
        left -= entry(at).group_weight;
        left < 0.0
    };
    members.iter().find(is_drawn).or(members.first()).copied()
}
