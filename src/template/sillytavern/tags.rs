//! The first pass over a text: its `{{ }}` pairs, and old markers such as `<user>`.

use smallvec::SmallVec;

use crate::base::error::{Result, Span};
use crate::base::meter::Meter;

/// Tags are listed in the order in which they open, so those inside one come straight after it.
#[derive(Clone, Copy)]
pub(super) struct Tag {
    /// It is empty for a `{{` that is never closed.
    pub span: Span,
    /// The index of the first tag that is not inside this one.
    pub after: u32,
}

const MARKERS: [(&str, &str); 5] =
    [("<user>", "user"), ("<bot>", "char"), ("<char>", "char"), ("<group>", "group"), ("<charifnotgroup>", "group")];

/// The length of the old marker that `text` starts with, and the macro that it stands for.
#[inline]
pub(crate) fn marker(text: &[u8]) -> Option<(usize, &'static str)> {
    // Presets are full of other tags, and two letters tell nearly all of them apart.
    let letters = [text.get(1)?.to_ascii_lowercase(), text.get(2)?.to_ascii_lowercase()];
    let starts = |marker: &[u8]| {
        marker[1..3] == letters && text.get(..marker.len()).is_some_and(|start| start.eq_ignore_ascii_case(marker))
    };
    MARKERS.iter().find(|(marker, _)| starts(marker.as_bytes())).map(|&(marker, name)| (marker.len(), name))
}

pub(super) fn find(text: &str, meter: &mut Meter) -> Result<SmallVec<[Tag; 8]>> {
    meter.charge_bulk(text.len())?;
    let bytes = text.as_bytes();
    let mut tags = SmallVec::<[Tag; 8]>::new();
    let mut open = SmallVec::<[u32; 4]>::new();
    let mut at = 0;
    while let Some(gap) = memchr::memchr3(b'{', b'}', b'<', &bytes[at..]) {
        meter.charge(2)?;
        let start = at + gap;
        at = start + 1;
        let span = match bytes[start..] {
            [b'<', ..] => match marker(&bytes[start..]) {
                Some((len, _)) => Span::new(start, start + len),
                None => continue,
            },
            // Of a longer run of braces, the last two open.
            [b'{', b'{', ..] if bytes.get(start + 2) != Some(&b'{') => {
                open.push(tags.len() as u32);
                at += 1;
                Span::new(start, start)
            }
            [b'}', b'}', ..] if let Some(opener) = open.pop() => {
                at += 1;
                let after = tags.len() as u32;
                let tag = &mut tags[opener as usize];
                (tag.span.end, tag.after) = (at as u32, after);
                continue;
            }
            _ => continue,
        };
        meter.allocate(size_of::<Tag>() + size_of::<u32>())?;
        tags.push(Tag { span, after: tags.len() as u32 + 1 });
    }
    Ok(tags)
}

/// The outermost tags that start in `span`. Those after an unclosed `{{` are not inside it.
pub(super) fn within(tags: &[Tag], span: Span) -> impl Iterator<Item = Span> {
    let first = tags.get(tags.partition_point(|tag| tag.span.start < span.start));
    std::iter::successors(first, |tag| tags.get(tag.after as usize))
        .map(|tag| tag.span)
        .take_while(move |tag| tag.start < span.end)
}
