//! Inclusion groups: of the matches that share a name, one survives.

use foldhash::{HashMap, HashSet};
use rand::RngExt;

use super::candidate::{Candidate, Verdict};
use super::keys::Keys;
use crate::base::error::Result;
use crate::tavern::prompt::runner::Runner;

pub(super) struct Groups<'p> {
    /// The whole `group` of each active entry.
    pub taken: HashSet<&'p str>,
    pub uses_scoring: bool,
}

impl<'p> Groups<'p> {
    /// Takes the losers out of `matched`, which are places in `all`, and gives each its verdict.
    pub fn thin_out(
        &self,
        matched: &mut Vec<usize>,
        all: &mut [Candidate<'p>],
        keys: &mut Keys<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let (mut groups, mut places) = (Vec::<(&str, Vec<usize>)>::new(), HashMap::default());
        for &at in matched.iter() {
            runner.meter().charge_scan(all[at].entry.group.len())?;
            for name in all[at].entry.group_names() {
                runner.meter().allocate(128)?;
                let place = *places.entry(name).or_insert(groups.len());
                if place == groups.len() {
                    groups.push((name, Vec::new()));
                }
                groups[place].1.push(at);
            }
        }
        let mut losers = HashMap::default();
        for (_, members) in &groups {
            self.drop_low_scores(members, all, &mut losers, keys, runner)?;
        }
        for (name, mut members) in groups {
            if self.taken.contains(name) {
                losers.extend(members.into_iter().map(|at| (at, Verdict::GroupTaken)));
                continue;
            }
            members.retain(|at| !losers.contains_key(at));
            let winner = winner_of(&members, all, runner);
            losers.extend(members.into_iter().filter(|&at| Some(at) != winner).map(|at| (at, Verdict::LostInGroup)));
        }
        matched.retain(|at| !losers.contains_key(at));
        for (at, verdict) in losers {
            all[at].verdict = verdict;
        }
        Ok(())
    }

    fn drop_low_scores(
        &self,
        members: &[usize],
        all: &[Candidate<'p>],
        losers: &mut HashMap<usize, Verdict>,
        keys: &mut Keys<'p>,
        runner: &mut Runner<'_, '_, '_, 'p>,
    ) -> Result<()> {
        let is_scored = |&at: &usize| all[at].entry.uses_group_scoring.unwrap_or(self.uses_scoring);
        if !members.iter().any(is_scored) {
            return Ok(());
        }
        let scores = members.iter().map(|&at| keys.score(&all[at], runner)).collect::<Result<Vec<_>>>()?;
        let best = scores.iter().copied().max().unwrap_or(0);
        for (at, score) in members.iter().zip(scores) {
            if score < best && is_scored(at) {
                losers.insert(*at, Verdict::LostInGroup);
            }
        }
        Ok(())
    }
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
