//! What one tag says: a macro's name and arguments, a shorthand, or a closer.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::table::{self, Action, Row};
use super::tags::{self, Tag};
use super::variables::Operation;
use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::runtime::store::Scope;
use crate::semantics::javascript::{self, is_space};
use crate::template::HostMacros;
use crate::template::scene::HOLE;

pub(super) enum Head {
    Unclosed,
    /// `{{/name}}`.
    Closer(Span),
    Call(Call),
    /// The scope, the operation, the name, and what is on the right.
    Shorthand(Scope, Operation, Span, Option<Span>),
    /// The name of a variable, in place of a macro's.
    PlainName(Span),
    /// Data that the scene holds.
    Hole(u32),
    /// No macro has this name.
    Unknown(Span),
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    BuiltIn(&'static Row),
    Host(u32),
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::BuiltIn(a), Self::BuiltIn(b)) => std::ptr::eq(a, b),
            (Self::Host(a), Self::Host(b)) => a == b,
            _ => false,
        }
    }
}

pub(super) struct Call {
    pub target: Target,
    pub name: Span,
    pub arguments: SmallVec<[Span; 2]>,
    /// Whether it opens with `{{#`, so that its body is kept as it is.
    pub keeps_blanks: bool,
    /// Whether a closer gives it a body, for which it has no room.
    pub has_spare_body: bool,
}

impl Call {
    pub fn is(&self, test: fn(&Action) -> bool) -> bool {
        matches!(self.target, Target::BuiltIn(row) if test(&row.action))
    }

    /// Whether it can have `extra` arguments beside those in its tag.
    pub fn takes(&self, extra: usize) -> bool {
        match self.target {
            _ if self.has_spare_body => false,
            // Only an empty comment opens a block, so that a line's comment never swallows what follows it.
            Target::BuiltIn(Row { action: Action::Comment, .. }) => extra == 0 || self.arguments.is_empty(),
            Target::BuiltIn(row) => row.arguments.contains(&(self.arguments.len() + extra)),
            Target::Host(_) => true,
        }
    }
}

pub(super) struct Reader<'r> {
    pub source: &'r str,
    pub tags: &'r [Tag],
    pub hosts: &'r HostMacros,
}

/// The table of the shorthand that `text` starts with, and where its variable's name is.
pub(crate) fn shorthand(text: &str) -> Option<(Scope, Range<usize>)> {
    let scope = match text.as_bytes().first()? {
        b'.' => Scope::Local,
        b'$' => Scope::Global,
        _ => return None,
    };
    let rest = Some(text[1..].trim_ascii_start()).filter(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    let len = rest.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-').count();
    let start = text.len() - rest.len();
    Some((scope, start..start + rest[..len].trim_end_matches('-').len()))
}

/// All before the first colon or blank.
fn first_word(text: &str) -> &str {
    let plain = text.bytes().take_while(|&byte| byte.is_ascii_graphic() && byte != b':').count();
    let end = text[plain..].find(|c| c == ':' || is_space(c)).map_or(text.len(), |gap| plain + gap);
    &text[..end]
}

impl<'r> Reader<'r> {
    pub fn text(&self, span: Span) -> &'r str {
        &self.source[span.range()]
    }

    #[inline]
    pub fn stripped(&self, span: Span, meter: &mut Meter) -> Result<Span> {
        if let [b'!'..=b'~', .., b'!'..=b'~'] = self.source.as_bytes()[span.range()] {
            return Ok(span);
        }
        let (start, kept) = (span.start as usize, javascript::trim(self.text(span), meter)?);
        Ok(Span::new(start + kept.start, start + kept.end))
    }

    pub fn target(&self, name: &str) -> Option<Target> {
        table::find(name)
            .map(Target::BuiltIn)
            .or_else(|| self.hosts.find_any_case(name).map(|at| Target::Host(at as u32)))
    }

    pub fn head(&self, tag: Span, meter: &mut Meter) -> Result<Head> {
        let call = |target, name, arguments| {
            Head::Call(Call { target, name, arguments, keeps_blanks: false, has_spare_body: false })
        };
        match self.text(tag).as_bytes() {
            [] => return Ok(Head::Unclosed),
            marker @ [b'<', ..] => {
                let target = tags::marker(marker).and_then(|(_, name)| self.target(name));
                return Ok(target.map_or(Head::Unknown(tag), |target| call(target, tag, SmallVec::new())));
            }
            _ => {}
        }
        let padded = Span { start: tag.start + 2, end: tag.end - 2 };
        let mut inside = self.stripped(padded, meter)?;
        let (whole, mut keeps_blanks) = (inside, false);
        // Of the flags, only one has a meaning.
        while let [flag @ (b'#' | b'!' | b'?' | b'~' | b'>'), ..] = *self.text(inside).as_bytes() {
            meter.charge(1)?;
            keeps_blanks |= flag == b'#';
            inside = self.stripped(inside.skip(1), meter)?;
        }
        // Inner macros supply no name and no operator.
        let typed = self
            .text(Span { end: tags::within(self.tags, inside).next().map_or(inside.end, |tag| tag.start), ..inside });
        meter.charge(8 + typed.len() / 16)?;
        if let Some((scope, name)) = shorthand(typed) {
            return self.shorthand(scope, inside.skip(name.start).first(name.len()), inside.skip(name.end), meter);
        }
        let word = first_word(typed);
        let (name, target) = match word {
            "///" if inside.len() == 3 => return Ok(Head::Closer(inside.skip(1))),
            _ if word.starts_with("//") => (inside.first(2), self.target("//")),
            _ if word.starts_with('/') => return Ok(Head::Closer(self.stripped(inside.skip(1), meter)?)),
            _ if word.len() == typed.len() && typed.len() < inside.len() => (inside, None),
            _ if word.len() == inside.len()
                && let Some(row) = table::time_in_name(word) =>
            {
                return Ok(call(Target::BuiltIn(row), inside, smallvec![inside.skip("time_".len())]));
            }
            _ => self.named(inside, word, typed),
        };
        let Some(target) = target else {
            if let Some(number) = self.text(whole).strip_prefix(HOLE).and_then(|digits| digits.parse().ok()) {
                return Ok(Head::Hole(number));
            }
            let is_plain = name == whole && self.hosts.is_plain_name(self.text(name));
            return Ok(if is_plain { Head::PlainName(name) } else { Head::Unknown(name) });
        };
        let arguments = self.arguments(target, Span { start: name.end, end: inside.end }, meter)?;
        Ok(Head::Call(Call { target, name, arguments, keeps_blanks, has_spare_body: false }))
    }

    /// A host's name may hold blanks, and then only a colon ends it.
    fn named(&self, inside: Span, word: &str, typed: &str) -> (Span, Option<Target>) {
        if let Some(target) = self.target(word) {
            return (inside.first(word.len()), Some(target));
        }
        let long = typed.split(':').next().unwrap_or_default().trim_end_matches(is_space);
        let target = self.target(long);
        (inside.first(if target.is_some() { long.len() } else { word.len() }), target)
    }

    fn shorthand(&self, scope: Scope, name: Span, rest: Span, meter: &mut Meter) -> Result<Head> {
        let rest = self.stripped(rest, meter)?;
        Ok(match Operation::SHORTHANDS.into_iter().find(|(symbol, _)| self.text(rest).starts_with(symbol)) {
            Some((symbol, operation)) if operation.has_operand() => {
                Head::Shorthand(scope, operation, name, Some(self.stripped(rest.skip(symbol.len()), meter)?))
            }
            Some((symbol, operation)) if symbol.len() == rest.len() => Head::Shorthand(scope, operation, name, None),
            _ => Head::Unknown(Span { start: name.start - 1, end: rest.end }),
        })
    }

    fn arguments(&self, target: Target, after_name: Span, meter: &mut Meter) -> Result<SmallVec<[Span; 2]>> {
        let rest = self.stripped(after_name, meter)?;
        let colons = self.text(rest).bytes().take(2).take_while(|&byte| byte == b':').count();
        let action = if let Target::BuiltIn(row) = target { Some(&row.action) } else { None };
        let (all, splits) = (
            rest.skip(colons),
            match action {
                _ if rest.len() == 0 => return Ok(SmallVec::new()),
                // Code keeps its indentation.
                Some(Action::Python) => return Ok(smallvec![rest.skip(colons)]),
                None | Some(Action::Comment) => false,
                _ => colons == 2,
            },
        );
        let (mut arguments, mut start, mut gap_start) = (SmallVec::new(), all.start, all.start);
        let ends = tags::within(self.tags, all).chain([Span { start: all.end, end: all.end }]);
        for inner in ends.filter(|_| splits) {
            let gap = self.text(Span { start: gap_start, end: inner.start });
            meter.charge(1 + gap.len() / 16)?;
            for colon in memchr::memchr_iter(b':', gap.as_bytes()) {
                meter.charge(1)?;
                let at = gap_start + colon as u32;
                if at < start || gap.as_bytes().get(colon + 1) != Some(&b':') {
                    continue;
                }
                meter.allocate_items::<Span>(1)?;
                arguments.push(self.stripped(Span { start, end: at }, meter)?);
                start = at + 2;
            }
            gap_start = inner.end;
        }
        arguments.push(self.stripped(Span { start, end: all.end }, meter)?);
        Ok(arguments)
    }
}
