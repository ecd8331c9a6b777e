//! Which slot of a row each of the code's paths reads. It is worked out once, for a host that has many rows.

use super::bytecode::{Code, Instruction};
use crate::data::Field;

/// In place of a slot, for a path that is asked of the row's lookup.
const UNBOUND: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Binding {
    /// The slot of each site.
    pub slots: Vec<u32>,
    /// The first site of each slot.
    pub sites: Vec<u32>,
}

impl Binding {
    pub fn of(code: &Code) -> Self {
        let mut slots = vec![0; code.sites.len()];
        for placed in &code.instructions {
            // These read no variable, or only a container.
            match placed.instruction {
                Instruction::SetVariable(at) | Instruction::KeyOrAttribute(at) | Instruction::OpenLoop(at) => {
                    slots[at as usize] = UNBOUND
                }
                Instruction::TryKey(at, _) | Instruction::TryIndex(at, _) => slots[usize::from(at)] = UNBOUND,
                _ => {}
            }
        }
        let mut sites = Vec::new();
        for (at, slot) in (0..).zip(&mut slots).filter(|(_, slot)| **slot != UNBOUND) {
            let path = code.path(at);
            *slot = match sites
                .iter()
                .position(|&known| code.path(known).text() == path.text() && has_same_variable(code, known, at))
            {
                Some(known) => known as u32,
                None if sites.len() < Field::MOST && path.has_variable() => {
                    sites.push(at);
                    sites.len() as u32 - 1
                }
                None => UNBOUND,
            };
        }
        Self { slots, sites }
    }
}

/// One text can be a path in one place, and a flat name in another.
fn has_same_variable(code: &Code, a: u32, b: u32) -> bool {
    code.path(a).variable().name() == code.path(b).variable().name()
}
