//! Decimals under a format spec, which they read somewhat differently from floats.

use super::Spec;
use super::number::{Pieces, write_pieces};
use crate::base::error::{Quoted, Result, fail};
use crate::base::meter::Writer;
use crate::base::platform::saturated;
use crate::semantics::decimal::{Decimal, Rounding};

/// `format(number, written)`.
pub(crate) fn write_decimal(out: &mut Writer, number: &Decimal, written: &str) -> Result<()> {
    out.meter.charge(2 * number.price())?;
    let spec = parse(written)?;
    let kind = spec.kind.unwrap_or('G');
    let percent = if kind == '%' { "%" } else { "" };
    if !number.is_finite() {
        let suffix = &format!("{}{percent}", number.to_string().trim_start_matches('-'));
        let pieces = Pieces { negative: number.is_negative(), suffix, ..Pieces::default() };
        return write_pieces(out, &pieces, &Spec { zero: false, ..spec });
    }
    let precision = spec.precision.map(|precision| precision as i64);
    let is_fixed = matches!(kind, 'f' | 'F' | '%');
    let is_scientific = matches!(kind, 'e' | 'E');
    let number = number.shifted(if kind == '%' { 2 } else { 0 });
    let number = match precision {
        None => number,
        Some(places) if is_fixed => number.rounded_at(-places, Rounding::Nearest),
        Some(places) if is_scientific => number.with_digits(places + 1, i64::MIN),
        Some(digits) => number.with_digits(digits.max(1), i64::MIN),
    };
    let mut digits = number.digits();
    let last_place = if is_fixed && number.is_zero() { number.exponent().min(0) } else { number.exponent() };
    let before_point = last_place + digits.len() as i64;
    // How many of the digits are shown before the point. Below 0, zeros come between the two.
    let shown_before = match precision {
        Some(places) if is_scientific && number.is_zero() => 1 - places,
        _ if is_fixed || !is_scientific && last_place <= 0 && before_point > -6 => before_point,
        _ => 1,
    };
    if let zeros @ 1.. = saturated(shown_before - digits.len() as i64) {
        out.meter.borrow(zeros)?;
        digits.extend(std::iter::repeat_n('0', zeros));
    }
    let (whole, fraction) = digits.split_at(shown_before.max(0) as usize);
    let leading_zeros = saturated(-shown_before);
    let least_places = spec.precision.filter(|_| is_fixed || is_scientific).unwrap_or(0);
    let trailing_zeros = least_places.saturating_sub(leading_zeros.saturating_add(fraction.len()));
    let suffix = &match before_point - shown_before {
        0 if !is_scientific => percent.to_owned(),
        exponent => format!("{}{exponent:+}", if kind.is_uppercase() { 'E' } else { 'e' }),
    };
    let pieces = Pieces {
        negative: number.is_negative() && !(spec.no_negative_zero && number.is_zero()),
        digits: if whole.is_empty() { "0" } else { whole },
        has_point: spec.alternate || !fraction.is_empty() || trailing_zeros > 0,
        leading_zeros,
        fraction,
        trailing_zeros,
        suffix,
        has_plain_fill: !spec.zero,
        ..Pieces::default()
    };
    write_pieces(out, &pieces, &spec)
}

fn parse(written: &str) -> Result<Spec> {
    const MOST_PRECISION: u64 = 999_999_999_999_999_999;
    let spec = Spec::parse(written)?;
    let after_align = written.rsplit_once(['<', '>', '^', '=']).map_or("", |(_, after)| after);
    let has_zero_and_align = after_align.trim_start_matches(['+', '-', ' ', 'z', '#']).starts_with('0');
    if has_zero_and_align
        || spec.grouping == Some('_')
        || spec.precision.is_some_and(|precision| precision as u64 > MOST_PRECISION)
        || !matches!(spec.kind, None | Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'n' | '%'))
    {
        fail!(Value, "invalid format specifier {} for a decimal", Quoted(written));
    }
    Ok(spec)
}
