//! Numbers under a format spec.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{Spec, character};
use crate::base::error::{Result, fail};
use crate::base::meter::Writer;
use crate::semantics::{float, int};

/// No float has a non-zero digit past this many, so the rest of a longer precision is padding.
const MOST_DIGITS: usize = 1100;

/// A number's text in the pieces that padding and grouping come between.
#[derive(Default)]
pub(super) struct Pieces<'a> {
    pub negative: bool,
    pub prefix: &'a str,
    /// The whole part, which is grouped, and the fewest digits that it is to have.
    pub digits: &'a str,
    pub least_digits: usize,
    pub has_point: bool,
    /// The zeros that the fraction starts with, the rest of it, and the zeros that it ends with.
    pub leading_zeros: usize,
    pub fraction: &'a str,
    pub trailing_zeros: usize,
    pub suffix: &'a str,
    /// Whether a fill of zeros stays out of the grouping.
    pub has_plain_fill: bool,
}

/// As [`write_integer`], and without a big integer for the codes that are common.
pub(crate) fn write_small_integer(out: &mut Writer, n: i64, spec: &Spec, least_digits: usize) -> Result<()> {
    match spec.kind.unwrap_or('d') {
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%' => write_float(out, n as f64, spec),
        _ if spec.precision.is_some() || spec.no_negative_zero => write_integer(out, &n.into(), spec, least_digits),
        'd' | 'n' => {
            out.meter.charge(2)?;
            let mut buffer = itoa::Buffer::new();
            let digits = buffer.format(n.unsigned_abs());
            write_pieces(out, &Pieces { negative: n < 0, digits, least_digits, ..Pieces::default() }, spec)
        }
        kind @ ('b' | 'o' | 'x' | 'X') => write_bits(out, n, kind, spec, least_digits),
        _ => write_integer(out, &n.into(), spec, least_digits),
    }
}

/// The radix of an integer's code, and what `#` puts before it.
fn radix_of(kind: char) -> Option<(u32, &'static str)> {
    Some(match kind {
        'd' | 'n' | 'c' => (10, ""),
        'b' => (2, "0b"),
        'o' => (8, "0o"),
        'x' => (16, "0x"),
        'X' => (16, "0X"),
        _ => return None,
    })
}

/// A small integer in a radix that is a power of two.
#[inline(never)]
fn write_bits(out: &mut Writer, n: i64, kind: char, spec: &Spec, least_digits: usize) -> Result<()> {
    out.meter.charge(6)?;
    let Some((radix, prefix)) = radix_of(kind) else { return Err(spec.unknown_kind("int")) };
    let alphabet = if kind == 'X' { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    let (mut buffer, mut start, mut rest) = ([0; 64], 64, n.unsigned_abs());
    while rest > 0 || start == buffer.len() {
        start -= 1;
        buffer[start] = alphabet[(rest & u64::from(radix - 1)) as usize];
        rest >>= radix.ilog2();
    }
    let (digits, prefix) =
        (str::from_utf8(&buffer[start..]).unwrap_or_default(), if spec.alternate { prefix } else { "" });
    write_pieces(out, &Pieces { negative: n < 0, prefix, digits, least_digits, ..Pieces::default() }, spec)
}

/// `format(n, spec)`. `least_digits` is the precision of `%d`, which a format spec has no way to say.
pub(crate) fn write_integer(out: &mut Writer, n: &BigInt, spec: &Spec, least_digits: usize) -> Result<()> {
    let kind = spec.kind.unwrap_or('d');
    if matches!(kind, 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%') {
        return write_float(out, int::to_float(n)?, spec);
    }
    let Some((radix, prefix)) = radix_of(kind) else { return Err(spec.unknown_kind("int")) };
    if spec.precision.is_some() || spec.no_negative_zero {
        fail!(Value, "a precision and 'z' are not allowed in an integer's format specifier");
    }
    if spec.kind == Some('c') {
        if spec.sign.is_some() || spec.alternate {
            fail!(Value, "a sign and '#' are not allowed with the format code 'c'");
        }
        let suffix = &character(n.to_u32())?.to_string();
        return write_pieces(out, &Pieces { suffix, ..Pieces::default() }, spec);
    }
    let mut digits = if radix == 10 {
        int::to_decimal(n, out.meter)?
    } else {
        out.meter.charge_scan(n.bits() as usize)?;
        out.meter.borrow(n.bits() as usize)?;
        n.to_str_radix(radix)
    };
    if spec.kind == Some('X') {
        digits.make_ascii_uppercase();
    }
    let (digits, prefix) = (digits.trim_start_matches('-'), if spec.alternate { prefix } else { "" });
    write_pieces(out, &Pieces { negative: n.is_negative(), prefix, digits, least_digits, ..Pieces::default() }, spec)
}

/// `format(x, spec)`.
pub(crate) fn write_float(out: &mut Writer, x: f64, spec: &Spec) -> Result<()> {
    if !matches!(spec.kind, None | Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'n' | '%')) {
        return Err(spec.unknown_kind("float"));
    }
    if spec.precision.is_some_and(|precision| precision > i32::MAX as usize) {
        fail!(Value, "precision too big");
    }
    let x = if spec.kind == Some('%') { x * 100.0 } else { x };
    let precision = spec.precision.unwrap_or(6);
    if matches!(spec.kind, Some('f' | 'F' | '%'))
        && let Some(units) = float::scaled(x, precision)
    {
        return write_units(out, x, units, precision, spec);
    }
    write_any_float(out, x, precision, spec)
}

/// The units and places that [`general`] shows, if it shows no exponent and machine arithmetic can tell.
fn general_units(x: f64, significant: usize, spec: &Spec) -> Option<(u64, usize)> {
    // The powers below 1 are not exact. With up to 15 digits, what lies between one and its true value rounds to it.
    const POWERS: [f64; 20] =
        [1e-4, 1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    if significant > 15 || spec.alternate {
        return None;
    }
    let above = POWERS.iter().position(|&power| x.abs() < power).filter(|&above| above > 0)?;
    let mut places = (significant + 4).checked_sub(above)?;
    let mut units = float::scaled(x, places)?;
    if units == 10_u64.pow(significant as u32) {
        (units, places) = (units / 10, places.checked_sub(1)?);
    }
    let least_places = usize::from(spec.kind.is_none());
    while places > least_places && units % 10 == 0 {
        (units, places) = (units / 10, places - 1);
    }
    (places >= least_places).then_some((units, places))
}

/// Writes `x`, whose size is `units / 10 ** places`.
#[inline]
fn write_units(out: &mut Writer, x: f64, units: u64, places: usize, spec: &Spec) -> Result<()> {
    out.meter.charge(4)?;
    let mut buffer = itoa::Buffer::new();
    let all = buffer.format(units);
    let (whole, fraction) = all.split_at(all.len().saturating_sub(places));
    let number = Pieces {
        negative: x.is_sign_negative() && !(spec.no_negative_zero && units == 0),
        digits: if whole.is_empty() { "0" } else { whole },
        has_point: places > 0 || spec.alternate,
        leading_zeros: places - fraction.len(),
        fraction,
        suffix: if spec.kind == Some('%') { "%" } else { "" },
        ..Pieces::default()
    };
    write_pieces(out, &number, spec)
}

#[inline(never)]
fn write_any_float(out: &mut Writer, x: f64, precision: usize, spec: &Spec) -> Result<()> {
    let is_general = spec.kind.map_or(spec.precision.is_some(), |kind| matches!(kind, 'g' | 'G' | 'n'));
    if is_general && let Some((units, places)) = general_units(x, precision.max(1), spec) {
        return write_units(out, x, units, places, spec);
    }
    out.meter.charge(2 * float::digits_price(x, precision.min(MOST_DIGITS)))?;
    let (mut text, trailing_zeros) = match spec.kind {
        _ if !x.is_finite() => (float::repr(x.abs()).to_owned(), 0),
        None if spec.precision.is_none() => (float::repr(x.abs()).to_owned(), 0),
        Some('f' | 'F' | '%') => fixed(x.abs(), precision),
        Some('e' | 'E') => scientific(x.abs(), precision),
        _ => general(x.abs(), precision.max(1), spec),
    };
    let mantissa_end = text.find(char::is_alphabetic).unwrap_or(text.len());
    if spec.kind.is_some_and(char::is_uppercase) {
        text.make_ascii_uppercase();
    } else if spec.kind == Some('%') {
        text.push('%');
    }
    let (mantissa, suffix) = text.split_at(mantissa_end);
    let (digits, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let has_point = digits.len() < mantissa.len() || spec.alternate && x.is_finite();
    let shows_zero = x.is_finite() && mantissa.trim_matches(['0', '.']).is_empty();
    let negative = x.is_sign_negative() && !x.is_nan() && !(spec.no_negative_zero && shows_zero);
    let number = Pieces { negative, digits, has_point, fraction, trailing_zeros, suffix, ..Pieces::default() };
    write_pieces(out, &number, spec)
}

/// The text, and how many zeros its fraction lacks.
fn fixed(x: f64, places: usize) -> (String, usize) {
    (format!("{x:.*}", places.min(MOST_DIGITS)), places.saturating_sub(MOST_DIGITS))
}

fn scientific(x: f64, places: usize) -> (String, usize) {
    let text = format!("{x:.*e}", places.min(MOST_DIGITS));
    let (mantissa, exponent) = split_exponent(&text);
    (format!("{mantissa}e{exponent:+03}"), places.saturating_sub(MOST_DIGITS))
}

fn split_exponent(text: &str) -> (&str, i64) {
    text.split_once('e').map_or((text, 0), |(mantissa, exponent)| (mantissa, exponent.parse().unwrap_or(0)))
}

/// `g`, and a precision with no type, which differs in always showing that the number is a float.
fn general(x: f64, significant: usize, spec: &Spec) -> (String, usize) {
    let (mut text, mut zeros) = scientific(x, significant - 1);
    let exponent = split_exponent(&text).1;
    let in_full = (-4..significant as i64 - i64::from(spec.kind.is_none())).contains(&exponent);
    if in_full {
        (text, zeros) = fixed(x, (significant as i64 - 1 - exponent) as usize);
    }
    if spec.alternate {
        return (text, zeros);
    }
    let end = text.find('e').unwrap_or(text.len());
    if text.contains('.') {
        text.replace_range(text[..end].trim_end_matches('0').trim_end_matches('.').len()..end, "");
    }
    if in_full && spec.kind.is_none() && !text.contains('.') {
        text.push_str(".0");
    }
    (text, 0)
}

impl Pieces<'_> {
    #[inline(always)]
    fn write_sign(&self, out: &mut Writer, sign: Option<char>) -> Result<()> {
        if let Some(sign) = sign {
            out.push(sign)?;
        }
        out.push_if_any(self.prefix)
    }

    /// Writes all that follows the whole part.
    #[inline(always)]
    fn write_tail(&self, out: &mut Writer) -> Result<()> {
        if self.has_point {
            out.push_str(".")?;
        }
        out.repeat('0', self.leading_zeros)?;
        out.push_if_any(self.fraction)?;
        out.repeat('0', self.trailing_zeros)?;
        out.push_if_any(self.suffix)
    }
}

#[inline(always)]
pub(super) fn write_pieces(out: &mut Writer, number: &Pieces, spec: &Spec) -> Result<()> {
    let sign = if number.negative { Some('-') } else { spec.sign.filter(|&sign| sign != '-') };
    if spec.width > 0 || spec.grouping.is_some() || number.least_digits > 0 {
        return write_padded(out, sign, number, spec);
    }
    number.write_sign(out, sign)?;
    out.push_if_any(number.digits)?;
    number.write_tail(out)
}

#[inline(never)]
fn write_padded(out: &mut Writer, sign: Option<char>, number: &Pieces, spec: &Spec) -> Result<()> {
    let align = spec.align.unwrap_or(if spec.zero { '=' } else { '>' });
    let marks = usize::from(sign.is_some()) + usize::from(number.has_point);
    let written = marks + number.prefix.len() + number.fraction.len() + number.suffix.chars().count();
    let others = written.saturating_add(number.leading_zeros).saturating_add(number.trailing_zeros);
    let group = if matches!(spec.kind, Some('b' | 'o' | 'x' | 'X')) { 4 } else { 3 };
    let separator = spec.grouping.filter(|_| !number.digits.is_empty());
    let mut count = number.digits.len().max(number.least_digits);
    if separator.is_some() && align == '=' && spec.fill() == '0' && !number.has_plain_fill {
        // Leading zeros are grouped too, and never start with a separator.
        let room = spec.width.saturating_sub(others);
        count = count.max(room - room.saturating_sub(1) / (group + 1));
    }
    let separators = separator.map_or(0, |_| (count - 1) / group);
    let (before, after) = spec.padding(align, others.saturating_add(count).saturating_add(separators));

    out.repeat(spec.fill(), if align == '=' { 0 } else { before })?;
    number.write_sign(out, sign)?;
    out.repeat(spec.fill(), if align == '=' { before } else { 0 })?;
    let zeros = count - number.digits.len();
    if let Some(separator) = separator {
        out.meter.borrow(count)?;
        let (mut start, mut end) = (0, count - separators * group);
        while start < count {
            if start > 0 {
                out.push(separator)?;
            }
            out.repeat('0', zeros.min(end).saturating_sub(start))?;
            out.push_if_any(&number.digits[start.saturating_sub(zeros)..end.saturating_sub(zeros)])?;
            (start, end) = (end, end + group);
        }
    } else {
        out.repeat('0', zeros)?;
        out.push_str(number.digits)?;
    }
    number.write_tail(out)?;
    out.repeat(spec.fill(), after)
}
