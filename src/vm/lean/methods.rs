//! The methods that a lean run knows, for plain arguments. `replace` is not among them, because it measured slower here.

use super::operations::Operations;
use super::source::Given;
use crate::data::{Id, Text, Val};
use crate::runtime::builtins;
use crate::semantics::text;

#[derive(Clone, Copy)]
pub(super) enum Method {
    Lower,
    Upper,
    Strip,
    StartsWith,
    EndsWith,
    Join,
    Get,
}

impl Method {
    /// The one that has the name of this entry in the table of builtins.
    pub fn of(entry: Id) -> Option<Self> {
        Some(match builtins::name_of(entry) {
            "lower" => Self::Lower,
            "upper" => Self::Upper,
            "strip" => Self::Strip,
            "startswith" => Self::StartsWith,
            "endswith" => Self::EndsWith,
            "join" => Self::Join,
            "get" => Self::Get,
            _ => return None,
        })
    }
}

impl<'r, G: Given<'r>> Operations<'r, G> {
    /// `operands` are the owner, and then the arguments.
    #[inline(never)]
    pub fn call_method(&mut self, method: Method, operands: &[Val]) -> Option<Val> {
        match (method, operands) {
            (Method::Lower, &[Val::Str(whole)]) => self.change_case(whole, text::write_lower),
            (Method::Upper, &[Val::Str(whole)]) => self.change_case(whole, text::write_upper),
            (Method::Strip, &[Val::Str(whole)]) => {
                let (spelt, meter) = self.text(whole);
                Some(Val::Str(whole.slice(text::strip_paying(spelt, text::is_space, meter).ok()?)))
            }
            (Method::StartsWith, &[Val::Str(whole), Val::Str(end)]) => self.has_end(whole, end, <[u8]>::starts_with),
            (Method::EndsWith, &[Val::Str(whole), Val::Str(end)]) => self.has_end(whole, end, <[u8]>::ends_with),
            (Method::Join, &[Val::Str(separator), items]) => self.join_all(separator, self.items(items)?),
            (Method::Get, &[dict, Val::Str(key)]) => Some(self.member(dict, key)?.unwrap_or(Val::None)),
            (Method::Get, &[dict, Val::Str(key), default]) => Some(self.member(dict, key)?.unwrap_or(default)),
            _ => None,
        }
    }

    fn join_all(&mut self, separator: Text, items: &[Val]) -> Option<Val> {
        self.meter.charge(items.len()).ok()?;
        let start = self.begin_text();
        for (at, &item) in items.iter().enumerate() {
            let Val::Str(item) = item else { return None };
            if at > 0 {
                self.append(separator)?;
            }
            self.append(item)?;
        }
        Some(self.text_since(start))
    }

    #[inline(always)]
    fn has_end(&mut self, whole: Text, end: Text, test: fn(&[u8], &[u8]) -> bool) -> Option<Val> {
        self.meter.charge(1 + end.len() / 32).ok()?;
        Some(test(self.bytes(whole), self.bytes(end)).into())
    }
}
