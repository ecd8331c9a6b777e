//! The values of one run of a piece of code.

use crate::data::Val;

/// The locals are at the bottom of `values`. The top value is kept apart, so most instructions touch no memory; the
/// first push spills a placeholder.
pub(super) struct Stack<'s> {
    pub values: &'s mut [Val],
    pub height: usize,
    pub top: Val,
}

impl Stack<'_> {
    #[inline(always)]
    pub fn push(&mut self, value: Val) {
        self.values[self.height] = std::mem::replace(&mut self.top, value);
        self.height += 1;
    }

    /// Takes the value under the top one.
    #[inline(always)]
    pub fn under(&mut self) -> Val {
        self.height -= 1;
        self.values[self.height]
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Val {
        let under = self.under();
        std::mem::replace(&mut self.top, under)
    }

    /// Takes the top `count` values, and leaves nothing in their place.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &[Val] {
        self.values[self.height] = self.top;
        self.height -= count;
        self.top = self.values[self.height];
        &self.values[self.height + 1..][..count]
    }

    /// Takes the top `count` values. `top` is then free for the result.
    #[inline(always)]
    pub fn operands(&mut self, count: usize) -> &[Val] {
        self.values[self.height] = self.top;
        self.height = self.height + 1 - count;
        &self.values[self.height..][..count]
    }
}
