//! The tables of Unicode that JavaScript has too. There they are the host's, which makes the module a seventh smaller.

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use self::own::{nfkc, property};
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) use self::web::{nfkc, property};

/// The first and last codes of each range, in order.
type Ranges = Vec<(u32, u32)>;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod own {
    use regex_syntax::hir::{Class, HirKind};
    use unicode_normalization::UnicodeNormalization;

    use super::Ranges;

    pub fn nfkc(name: &str) -> String {
        name.nfkc().collect()
    }

    /// What JavaScript's `\p{name}` matches. `name` has only letters, digits, `_` and `=`.
    pub fn property(name: &str) -> Option<Ranges> {
        // Rust's syntax also lets a script stand alone.
        let is_bare_script = !name.contains('=') && parsed(&format!("sc={name}")).is_some();
        if is_bare_script { None } else { parsed(name) }
    }

    fn parsed(name: &str) -> Option<Ranges> {
        match regex_syntax::parse(&format!("\\p{{{name}}}")).ok()?.kind() {
            HirKind::Class(Class::Unicode(class)) => {
                Some(class.iter().map(|range| (range.start().into(), range.end().into())).collect())
            }
            HirKind::Literal(only) => {
                Some(str::from_utf8(&only.0).ok()?.chars().map(|c| (c.into(), c.into())).collect())
            }
            _ => None,
        }
    }
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod web {
    use std::cell::RefCell;

    use js_sys::{Array, JsString, Reflect, RegExp};

    use super::Ranges;
    use crate::base::platform::HashMap;

    /// The host's time grows with the square of a run of accents, so it gets a longer name in pieces.
    const LONGEST_PIECE: usize = 1024;

    pub fn nfkc(mut name: &str) -> String {
        let mut normal = String::new();
        while !name.is_empty() {
            let (piece, rest) = name.split_at(name.floor_char_boundary(LONGEST_PIECE));
            normal.push_str(&String::from(JsString::from(piece).normalize("NFKC")));
            name = rest;
        }
        normal
    }

    /// A search takes tens of milliseconds. Only real properties are kept, and there are only so many.
    pub fn property(name: &str) -> Option<Ranges> {
        thread_local!(static FOUND: RefCell<HashMap<String, Ranges>> = RefCell::default());
        FOUND.with_borrow_mut(|found| {
            if !found.contains_key(name) {
                found.insert(name.to_owned(), searched(name)?);
            }
            found.get(name).cloned()
        })
    }

    fn searched(name: &str) -> Option<Ranges> {
        // Unlike `RegExp::new`, this catches the error of an unknown name.
        let arguments = Array::of2(&format!("\\p{{{name}}}+").into(), &"gu".into());
        let pattern = RegExp::from(Reflect::construct(&RegExp::new("", "").constructor(), &arguments).ok()?);
        let mut ranges = Ranges::new();
        for start in (0..=u32::from(char::MAX)).step_by(0x1000) {
            let block: String = (start..start + 0x1000).filter_map(char::from_u32).collect();
            let Some(runs) = JsString::from(block).match_(&pattern) else { continue };
            for run in Array::from(&runs).iter() {
                let run = run.as_string()?;
                let first = u32::from(run.chars().next()?);
                let last = u32::from(run.chars().next_back()?);
                match ranges.last_mut() {
                    Some(before) if before.1 + 1 == first => before.1 = last,
                    _ => ranges.push((first, last)),
                }
            }
        }
        Some(ranges)
    }
}
