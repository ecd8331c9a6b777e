//! What the variable macros and the shorthands do, on values as JavaScript sees them.

use crate::base::error::{Error, ErrorKind, Quoted, Result, error, fail};
use crate::base::limits::DATA_NESTING;
use crate::base::meter::Meter;
use crate::data::json_writer::{self, key, sequence};
use crate::data::path::PathId;
use crate::data::{Document, Key, Text, Val, json_reader};
use crate::runtime::Runtime;
use crate::runtime::options::Policy;
use crate::runtime::store::Scope;
use crate::semantics::javascript::{self, number_text};
use crate::semantics::operators::{Binary, Comparison};
use crate::template::observation::Access;
use crate::vm::Reader;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Get,
    Has,
    Delete,
    Increment,
    Decrement,
    Set,
    Add,
    Subtract,
    Compare(Comparison),
    /// `??` or `||`, which with `=` also store their right side.
    Default {
        on_falsy: bool,
        stores: bool,
    },
}

impl Operation {
    /// Where one symbol starts another, the longer comes first.
    pub const SHORTHANDS: [(&str, Self); 16] = [
        ("??=", Self::Default { on_falsy: false, stores: true }),
        ("||=", Self::Default { on_falsy: true, stores: true }),
        ("??", Self::Default { on_falsy: false, stores: false }),
        ("||", Self::Default { on_falsy: true, stores: false }),
        ("++", Self::Increment),
        ("--", Self::Decrement),
        ("+=", Self::Add),
        ("-=", Self::Subtract),
        ("==", Self::Compare(Comparison::Equal)),
        ("!=", Self::Compare(Comparison::NotEqual)),
        ("<=", Self::Compare(Comparison::LessOrEqual)),
        (">=", Self::Compare(Comparison::GreaterOrEqual)),
        ("<", Self::Compare(Comparison::Less)),
        (">", Self::Compare(Comparison::Greater)),
        ("=", Self::Set),
        ("", Self::Get),
    ];

    pub fn has_operand(self) -> bool {
        !matches!(self, Self::Get | Self::Has | Self::Delete | Self::Increment | Self::Decrement)
    }

    /// What it does to its variable.
    pub fn accesses(self) -> &'static [Access] {
        match self {
            Self::Get | Self::Compare(_) => &[Access::Read],
            Self::Has | Self::Default { stores: false, .. } => &[Access::Optional],
            Self::Set | Self::Delete => &[Access::Write],
            _ => &[Access::Optional, Access::Write],
        }
    }

    /// Whether it can give its variable a value.
    pub fn may_set(self) -> bool {
        self != Self::Delete && self.accesses().contains(&Access::Write)
    }

    /// Gives what to print, which is `Absent` for nothing. A `Default` is only its test: it gives the variable's value
    /// unless the right side is needed.
    #[inline(always)]
    pub fn run(self, runtime: &mut Runtime, scope: Scope, name: Key, operand: &str) -> Result<Val> {
        match self {
            Self::Get => match get(runtime, scope, name)? {
                Val::Absent => unset(runtime, scope, name),
                value => Ok(value),
            },
            Self::Set => {
                runtime.new_text(operand).and_then(|text| set(runtime, scope, name, text)).map(|()| Val::Absent)
            }
            _ => self.run_other(runtime, scope, name, operand),
        }
    }

    #[inline(never)]
    fn run_other(self, runtime: &mut Runtime, scope: Scope, name: Key, operand: &str) -> Result<Val> {
        let held = get(runtime, scope, name)?;
        let mut add = |amount| add(runtime, scope, name, held, amount);
        match self {
            Self::Has => Ok((held != Val::Absent).into()),
            Self::Delete => runtime.remove_variable(scope, name).map(|()| Val::Absent),
            Self::Increment => add(Amount::Number(1.0)),
            Self::Decrement => add(Amount::Number(-1.0)),
            Self::Add => add(Amount::Text(operand)).map(|_| Val::Absent),
            Self::Subtract => match javascript::number(operand, &mut runtime.meter)? {
                Some(amount) => self::add(runtime, scope, name, held, Amount::Number(-amount)).map(|_| Val::Absent),
                None => fail!(Value, "only a number can be subtracted"),
            },
            Self::Compare(comparison) => compare(runtime, held, comparison, operand),
            Self::Default { on_falsy: true, .. } => {
                let text = text_of(runtime, held)?;
                Ok(if is_falsy(runtime.heap.text(text), &mut runtime.meter)? { Val::Absent } else { Val::Str(text) })
            }
            _ => Ok(held),
        }
    }
}

/// Equality is of texts, and order is of numbers.
pub(super) fn compare(runtime: &mut Runtime, held: Val, comparison: Comparison, operand: &str) -> Result<Val> {
    if let Comparison::Equal | Comparison::NotEqual = comparison {
        let text = text_of(runtime, held)?;
        runtime.meter.charge_bulk(operand.len())?;
        return Ok(((runtime.heap.text(text) == operand) == (comparison == Comparison::Equal)).into());
    }
    match (number_of(runtime, held)?, javascript::number(operand, &mut runtime.meter)?) {
        (Some(a), Some(b)) => Ok(comparison.holds(a.partial_cmp(&b)).into()),
        _ => Ok(Val::False),
    }
}

/// What printing a variable that is not set gives.
pub(super) fn unset(runtime: &mut Runtime, scope: Scope, name: Key) -> Result<Val> {
    let raises = runtime.terms().given_policy().is_some_and(Policy::raises);
    if raises { Err(undefined(runtime, scope, name)) } else { Ok(Val::Absent) }
}

#[cold]
fn undefined(runtime: &mut Runtime, scope: Scope, name: Key) -> Error {
    match scope {
        Scope::Local => runtime.not_defined(ErrorKind::Key, PathId::of_key(name).in_text(name.text)),
        Scope::Global => error!(Key, "the global variable {} is not defined", Quoted(name.name())),
    }
}

pub(super) fn is_falsy(text: &str, meter: &mut Meter) -> Result<bool> {
    if let [b'1'..=b'E' | b'G'..=b'N' | b'P'..=b'e' | b'g'..=b'n' | b'p'..=b'~', ..] = text.as_bytes() {
        return Ok(false);
    }
    let word = &text[javascript::trim(text, meter)?];
    Ok(text.is_empty() || ["false", "off", "0"].iter().any(|falsy| word.eq_ignore_ascii_case(falsy)))
}

/// Whether what a value prints is falsy.
#[inline]
pub(super) fn prints_falsy(runtime: &mut Runtime, value: Val) -> Result<bool> {
    match value {
        Val::Absent | Val::None | Val::False | Val::Int(0) => Ok(true),
        Val::True | Val::Int(_) => Ok(false),
        _ => text_of(runtime, value).and_then(|text| is_falsy(runtime.heap.text(text), &mut runtime.meter)),
    }
}

/// Whether the first byte of a text shows that it does not read as a number.
#[inline(always)]
pub(super) fn is_surely_no_number(text: &[u8]) -> bool {
    // What is left is a digit, a sign, a point, `Infinity`, and the first bytes of the blanks.
    matches!(text, [] | [b'!'..=b'*' | b':'..=b'H' | b'J'..=b'~' | 0xc3..=0xe0 | 0xe4..=0xee | 0xf0.., ..])
}

/// A variable's value, in which text that reads as a number is that number.
#[inline(always)]
pub(super) fn get(runtime: &mut Runtime, scope: Scope, name: Key) -> Result<Val> {
    let value = runtime.variable(scope, name)?;
    as_read(runtime, value)
}

/// The same, for the name at one of the code's sites.
#[inline(always)]
pub(super) fn get_at(runtime: &mut Runtime, reader: &Reader, site: u32, scope: Scope) -> Result<Val> {
    let is_plain = scope == Scope::Local && !runtime.store.follows_taint();
    let value = match if is_plain { reader.at_hand(runtime, site) } else { None } {
        None => runtime.variable(scope, reader.code.path(site).variable())?,
        found => found,
    };
    as_read(runtime, value)
}

#[inline(always)]
fn as_read(runtime: &mut Runtime, value: Option<Val>) -> Result<Val> {
    match value {
        Some(Val::Str(text)) if !is_surely_no_number(runtime.heap.bytes(text)) => as_number(runtime, text),
        value => Ok(value.unwrap_or(Val::Absent)),
    }
}

#[inline(never)]
fn as_number(Runtime { heap, meter, .. }: &mut Runtime, whole: Text) -> Result<Val> {
    let text = &heap.text(whole)[javascript::trim(heap.text(whole), meter)?];
    Ok(match if text.is_empty() { None } else { javascript::number(text, meter)? } {
        Some(number) if number.abs() < 9e15 && number == number as i64 as f64 => Val::Int(number as i64),
        Some(number) => number.into(),
        None => Val::Str(whole),
    })
}

#[inline(always)]
fn set(runtime: &mut Runtime, scope: Scope, name: Key, value: Val) -> Result<()> {
    if name.len() == 0 {
        fail!(Value, "a variable needs a name");
    }
    runtime.set_variable(scope, name, value)
}

fn number_of(runtime: &mut Runtime, value: Val) -> Result<Option<f64>> {
    match value {
        Val::Str(text) => javascript::number(runtime.heap.text(text), &mut runtime.meter),
        Val::Absent | Val::None => Ok(Some(0.0)),
        _ => Ok(runtime.heap.float(value).unwrap_or(Some(f64::INFINITY)).filter(|number| !number.is_nan())),
    }
}

/// What a value prints as.
#[inline]
pub(super) fn text_of(runtime: &mut Runtime, value: Val) -> Result<Text> {
    let Runtime { heap, meter, .. } = runtime;
    match value {
        Val::Str(text) => Ok(text),
        Val::Absent | Val::None => heap.add_text("", meter),
        Val::True | Val::False => heap.add_text(if value == Val::True { "true" } else { "false" }, meter),
        Val::Int(n) if n.unsigned_abs() < 1 << 53 => heap.add_text(itoa::Buffer::new().format(n), meter),
        _ => text_of_other(runtime, value),
    }
}

#[inline(never)]
fn text_of_other(runtime: &mut Runtime, value: Val) -> Result<Text> {
    runtime.meter.charge(8)?;
    let mut text = String::new();
    if let Val::Float(x) = value {
        text = number_text(x.get());
    } else if let Val::Decimal(_) = value {
        return runtime.str_of(value);
    } else {
        runtime.store.check_readable(value, &runtime.heap, &mut runtime.meter)?;
        let exported = runtime.export(value)?;
        match exported.as_str() {
            Some(date) => text.push_str(date),
            None => write_json(&mut text, &exported.document, exported.root, &mut runtime.meter)?,
        }
    }
    runtime.heap.add_text(&text, &mut runtime.meter)
}

/// `JSON.stringify`, whose numbers are all floats.
fn write_json(out: &mut String, document: &Document, root: Val, meter: &mut Meter) -> Result<()> {
    let mut outcome = meter.charge(4);
    let mut write = |out: &mut String, value| {
        if outcome.is_ok() {
            outcome = write_json(out, document, value, meter);
        }
    };
    match root {
        Val::List(id) => sequence(out, ['[', ']'], document.list(id), |out, &item| write(out, item)),
        Val::Dict(id) => sequence(out, ['{', '}'], document.dict(id).entries, |out, entry| {
            key(out, document.key(entry.key));
            write(out, entry.value);
        }),
        _ => match document.number(root) {
            Some(number) => out.push_str(&if number.is_finite() { number_text(number) } else { "null".into() }),
            None => json_writer::value(out, document, root),
        },
    }
    outcome
}

#[derive(Clone, Copy)]
enum Amount<'a> {
    Number(f64),
    Text(&'a str),
}

/// A number as it is stored: whole if it is, so that it is written without `.0`.
fn stored(runtime: &mut Runtime, number: f64) -> Result<Val> {
    match number.abs() {
        f64::INFINITY => runtime.new_text(&number_text(number)),
        ..9e15 if number.fract() == 0.0 => Ok(Val::Int(number as i64)),
        9e15..1e21 => runtime.heap.add_integer(number_text(number).parse().unwrap_or_default(), &mut runtime.meter),
        _ => Ok(number.into()),
    }
}

/// Stores the sum, the longer array or the joined texts, and gives that.
fn add(runtime: &mut Runtime, scope: Scope, name: Key, held: Val, amount: Amount) -> Result<Val> {
    let number = match amount {
        Amount::Number(number) => Some(number),
        Amount::Text(text) => javascript::number(text, &mut runtime.meter)?,
    };
    let total = match (number_of(runtime, held)?, number) {
        (Some(held), Some(number)) if (held + number).is_nan() => return Ok(Val::Absent),
        (Some(held), Some(number)) => stored(runtime, held + number)?,
        (held_number, _) => {
            // A number that is zero counts as unset, but blank text is kept.
            let held = if held_number == Some(0.0) && !matches!(held, Val::Str(_)) { Val::EMPTY_TEXT } else { held };
            let amount = match amount {
                Amount::Number(number) => stored(runtime, number)?,
                Amount::Text(text) => runtime.new_text(text)?,
            };
            match longer_array(runtime, held, amount)? {
                Some(array) => array,
                None => {
                    let (held, amount) = (text_of(runtime, held)?, text_of(runtime, amount)?);
                    runtime.binary(Binary::Add, Val::Str(held), Val::Str(amount))?
                }
            }
        }
    };
    set(runtime, scope, name, total).map(|()| total)
}

/// A list with one more item, or the same for the text of a JSON array.
fn longer_array(runtime: &mut Runtime, held: Val, item: Val) -> Result<Option<Val>> {
    /// Brackets alone can take this many times their size, once read.
    const BYTES_PER_BYTE: usize = 40;
    let text = match held {
        Val::List(id) => {
            let list = runtime.heap.copy_list(id, &mut runtime.meter)?;
            return runtime.push_item(list, item).map(|()| Some(Val::List(list)));
        }
        Val::Str(text) => text.slice(javascript::trim(runtime.heap.text(text), &mut runtime.meter)?),
        _ => return Ok(None),
    };
    if !matches!(runtime.heap.bytes(text), [b'[', .., b']']) {
        return Ok(None);
    }
    let (item, mut json) = (runtime.export(item)?, String::new());
    runtime.meter.charge(text.len())?;
    runtime.meter.borrow(text.len().saturating_mul(BYTES_PER_BYTE))?;
    let Ok(array) = json_reader::read(runtime.heap.text(text), DATA_NESTING).into_value() else { return Ok(None) };
    write_json(&mut json, &array.document, array.root, &mut runtime.meter)?;
    json.pop();
    json.push_str(if json.len() > 1 { "," } else { "" });
    write_json(&mut json, &item.document, item.root, &mut runtime.meter)?;
    runtime.new_text(&(json + "]")).map(Some)
}
