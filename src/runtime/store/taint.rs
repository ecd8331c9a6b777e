//! Which variables hold data, whose text must never run as macros.
//!
//! This matters only beside a chat, in the two dialects that can read printed text again. A variable has one bit. Any
//! name can be an alias of a container, so all the containers share one more. A macro's writes are marked when it ends,
//! because only then is it known whether it read any data.

use super::read::entry;
use super::{Scope, Store};
use crate::data::{Key, NameFilter, Val};
use crate::runtime::heap::Heap;

/// The variables that are data until the run writes them.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Distrust {
    #[default]
    Nothing,
    /// The text of the chat, and the user's name.
    Chat,
    /// Those, and all that the request brings, which an earlier turn may have copied from the chat.
    Given,
}

#[derive(Clone, Default)]
pub(super) struct Taint {
    distrust: Distrust,
    /// Whether each entry of the local and the global overlay is data. A global that was only read has no bit.
    bits: [Vec<Option<bool>>; 2],
    containers_hold_data: bool,
    /// What the macro that is running has done so far.
    has_read_data: bool,
    has_changed_container: bool,
    written: Vec<(Scope, usize)>,
    /// Whether the macro that is running is itself data, so that all that it writes is.
    is_in_data: bool,
}

impl Taint {
    pub fn clear(&mut self) {
        if self.is_followed() {
            *self = Self::default();
        }
    }

    #[inline(always)]
    pub fn is_followed(&self) -> bool {
        self.distrust != Distrust::Nothing
    }

    /// The entry at this position of the overlay was written.
    #[inline(always)]
    pub fn note_write(&mut self, scope: Scope, at: usize) {
        if self.is_in_data {
            self.set_bit(scope, at, true);
        } else if self.is_followed() {
            self.written.push((scope, at));
        }
    }

    #[inline(always)]
    pub fn note_container_change(&mut self) {
        self.has_changed_container = self.is_followed();
    }

    /// The whole table was read.
    pub fn note_table_read(&mut self) {
        self.has_read_data = self.is_followed();
    }

    /// The entry at this position of the overlay was set to text that was typed in the template.
    #[inline(always)]
    pub fn note_typed_write(&mut self, at: usize) {
        if self.is_followed() {
            self.set_bit(Scope::Local, at, self.is_in_data);
        }
    }

    fn set_bit(&mut self, scope: Scope, at: usize, is_data: bool) {
        let bits = &mut self.bits[scope as usize];
        if bits.len() <= at {
            bits.resize(at + 1, None);
        }
        bits[at] = Some(is_data);
    }

    #[inline(never)]
    fn settle(&mut self, has_data_in_arguments: bool) -> bool {
        let is_data = std::mem::take(&mut self.has_read_data) || has_data_in_arguments;
        let writes_data = is_data || self.is_in_data;
        while let Some((scope, at)) = self.written.pop() {
            self.set_bit(scope, at, writes_data);
        }
        self.containers_hold_data |= std::mem::take(&mut self.has_changed_container) && writes_data;
        is_data
    }
}

impl Store<'_> {
    /// Starts to follow data, if the run has a chat. Every read then takes the detour, where that is done.
    #[inline(always)]
    pub fn follow_taint(&mut self, distrust: Distrust) {
        if self.inputs.supply.is_some() && self.state.taint.distrust < distrust {
            self.state.taint.distrust = distrust;
            self.state.detours = NameFilter::ALL;
            self.state.is_used = true;
        }
    }

    /// Says whether what macros write from now on is data, whatever they have read. Gives what held before.
    pub fn taint_writes(&mut self, on: bool) -> bool {
        let taint = &mut self.state.taint;
        let on = on && taint.is_followed();
        std::mem::replace(&mut taint.is_in_data, on)
    }

    #[inline(always)]
    pub fn follows_taint(&self) -> bool {
        self.state.taint.is_followed()
    }

    pub fn writes_data(&self) -> bool {
        self.state.taint.is_in_data
    }

    /// Ends a macro, and says whether what it prints is data, by its arguments or by what it read.
    #[inline(always)]
    pub fn settle_taint(&mut self, has_data_in_arguments: bool) -> bool {
        self.state.taint.is_followed() && self.state.taint.settle(has_data_in_arguments)
    }

    /// Whether the run has written this variable, where taint is followed.
    pub fn is_written(&self, scope: Scope, name: Key, heap: &Heap) -> bool {
        self.bit(scope, name, heap).is_some()
    }

    fn bit(&self, scope: Scope, name: Key, heap: &Heap) -> Option<bool> {
        let (at, _) = entry(self.state.overlay.table(scope).view(), name, heap)?;
        *self.state.taint.bits[scope as usize].get(at)?
    }

    /// A text that the run has stored in a local variable, whose read is noted in the same probe.
    #[inline(always)]
    pub(super) fn written_text(&mut self, name: Key, heap: &Heap) -> Option<Val> {
        let (at, found) = entry(self.state.overlay.locals.view(), name, heap)?;
        let Val::Str(_) = found.value else { return None };
        let taint = &mut self.state.taint;
        taint.has_read_data |= (*taint.bits[Scope::Local as usize].get(at)?)?;
        Some(found.value)
    }

    /// To be called when a variable has been found to hold `value`.
    #[inline(always)]
    pub(super) fn note_read(&mut self, scope: Scope, name: Key, value: Option<Val>, heap: &Heap) {
        if let (true, Some(value)) = (self.state.taint.is_followed(), value) {
            self.note_followed_read(scope, name, value, heap);
        }
    }

    #[inline(never)]
    fn note_followed_read(&mut self, scope: Scope, name: Key, value: Val, heap: &Heap) {
        let is_data = self.bit(scope, name, heap).unwrap_or_else(|| self.was_given_as_data(scope, name, heap));
        let taint = &mut self.state.taint;
        taint.has_read_data |= is_data || value.is_container() && taint.containers_hold_data;
    }

    /// To be called when a local variable has been read as the run was given it.
    pub(super) fn note_initial_read(&mut self, name: Key, heap: &Heap) {
        if self.state.taint.is_followed() {
            self.state.taint.has_read_data |= self.was_given_as_data(Scope::Local, name, heap);
        }
    }

    fn was_given_as_data(&self, scope: Scope, name: Key, heap: &Heap) -> bool {
        let distrusts_given = self.state.taint.distrust == Distrust::Given;
        if scope == Scope::Global {
            return distrusts_given;
        }
        let is_brought = || {
            heap.input.entry(self.given, name).is_some()
                || entry(self.state.overlay.fetched.view(), name, heap).is_some()
        };
        self.inputs.supply.is_some_and(|supply| supply.is_data(name)) || distrusts_given && is_brought()
    }
}
