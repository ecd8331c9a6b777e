//! Something that saves time on each use, and so is made only once there have been enough uses to pay for it.

use std::sync::atomic::{AtomicU32, Ordering};

use once_cell::race::OnceBox;

pub(crate) struct Earned<T> {
    made: OnceBox<T>,
    /// Threads may lose one another's counts. Once it is made, nothing more is written.
    uses: AtomicU32,
}

impl<T> Earned<T> {
    /// Counts a use, and gives it if there have been more than `worth` of them.
    #[inline(always)]
    pub fn after(&self, worth: u32, make: impl FnOnce() -> T) -> Option<&T> {
        if let Some(made) = self.made.get() {
            return Some(made);
        }
        let uses = self.uses.load(Ordering::Relaxed);
        if uses >= worth {
            return Some(self.now(make));
        }
        self.uses.store(uses + 1, Ordering::Relaxed);
        None
    }

    /// For a caller who knows that there will be many uses.
    #[cold]
    #[inline(never)]
    pub fn now(&self, make: impl FnOnce() -> T) -> &T {
        self.made.get_or_init(|| Box::new(make()))
    }
}

impl<T> Default for Earned<T> {
    #[inline]
    fn default() -> Self {
        Self { made: OnceBox::new(), uses: 0.into() }
    }
}
