//! The replacement text of `re.sub`.

use super::Pattern;
use super::cursor::{Cursor, GroupName};
use crate::base::error::{Quoted, Result, Span, fail};
use crate::base::meter::Meter;

#[derive(Clone, Copy)]
pub(crate) enum Insert {
    /// A part of the replacement itself.
    Text(Span),
    Char(char),
    Group(usize),
}

pub(crate) fn parse_replacement(
    source: &str,
    pattern: &Pattern,
    inserts: &mut Vec<Insert>,
    meter: &mut Meter,
) -> Result<()> {
    meter.charge_scan(source.len())?;
    let (mut cursor, mut written) = (Cursor::new(source), 0);
    while let Some(backslash) = cursor.rest.bytes().position(|byte| byte == b'\\') {
        meter.charge(1)?;
        let start = cursor.at() + backslash;
        cursor.rest = &cursor.rest[backslash + 1..];
        let insert = if cursor.eat("g<") {
            match cursor.group('>')? {
                GroupName::Number(group) => Insert::Group(group),
                GroupName::Name(name) => match pattern.names.get(name) {
                    Some(&group) => Insert::Group(group),
                    // Python reads one step ahead, and so meets a final backslash first.
                    None if cursor.rest == "\\" => continue,
                    None => fail!(Index, "unknown group name {}", Quoted(name)),
                },
            }
        } else if let Some(group) = cursor.group_number() {
            Insert::Group(group)
        } else if let Some(c) = cursor.simple_escape()? {
            Insert::Char(c)
        } else {
            continue;
        };
        if let Insert::Group(group) = insert
            && group >= pattern.groups
        {
            return Err(cursor.error_at(start, format_args!("invalid group reference {group}")));
        }
        meter.allocate_items::<Insert>(2)?;
        inserts.extend((written < start).then(|| Insert::Text(Span::new(written, start))));
        inserts.push(insert);
        written = cursor.at();
    }
    inserts.extend((written < source.len()).then(|| Insert::Text(Span::new(written, source.len()))));
    Ok(())
}
