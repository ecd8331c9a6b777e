//! `str.title` and `str.capitalize`.

use unicode_general_category::{GeneralCategory, get_general_category};

use super::text::write_lower;
use crate::base::error::Result;
use crate::base::meter::Writer;

/// Puts the first character in title case, and with `each_word` all that follow one without case. The rest is lowered.
pub(crate) fn write(out: &mut Writer, text: &str, each_word: bool) -> Result<()> {
    // A sigma is lowered by what stands around it, so the whole is lowered at once and read alongside.
    let mut lowered = String::new();
    write_lower(&mut Writer::new(&mut lowered, out.meter), text)?;
    let (mut lower, mut starts_word) = (lowered.chars(), true);
    for c in text.chars() {
        let mut own = lower.by_ref().take(c.to_lowercase().len());
        if starts_word {
            own.for_each(drop);
            let title = unicode_case_mapping::to_titlecase(c);
            out.push(char::from_u32(title[0]).filter(|&first| first != '\0').unwrap_or(c))?;
            title[1..]
                .iter()
                .filter(|&&code| code != 0)
                .filter_map(|&code| char::from_u32(code))
                .try_for_each(|c| out.push(c))?;
        } else {
            own.try_for_each(|c| out.push(c))?;
        }
        starts_word = each_word
            && !(c.is_lowercase() || c.is_uppercase() || get_general_category(c) == GeneralCategory::TitlecaseLetter);
    }
    out.meter.release(lowered.len());
    Ok(())
}

/// The same in place, for text whose only letters with a case are ASCII.
pub(crate) fn change_ascii(text: &mut str, each_word: bool) {
    text.make_ascii_lowercase();
    let mut starts_word = true;
    for at in 0..if each_word { text.len() } else { text.len().min(1) } {
        let is_letter = text.as_bytes()[at].is_ascii_lowercase();
        if is_letter && starts_word {
            text[at..=at].make_ascii_uppercase();
        }
        starts_word = !is_letter;
    }
}
