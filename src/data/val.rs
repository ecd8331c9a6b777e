//! The private value: two words, `Copy`, and meaningful only beside the arena that it points into.
//!
//! There are two arenas in a run: the host's immutable [`Document`](super::Document), and the heap. They share this
//! type, so the VM reads the host's lists and dicts in place. A document holds only the variants that are data.

use std::ops::Range;

use crate::semantics::time::{Date, DateTime, Offset, Time};

/// Every payload is one 64-bit integer, which lets the compiler pass a value in two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Val {
    /// Not a Python value: an unbound local, or an argument that was left out.
    Absent,
    None,
    False,
    True,
    Int(i64),
    /// An integer that does not fit `Int`.
    Big(Id),
    Float(Float),
    Str(Text),
    List(Id),
    Tuple(Id),
    Dict(Id),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    /// A time and a datetime that have an offset.
    ZonedTime(Id),
    ZonedDateTime(Id),
    Zone(Offset),
    Delta(Id),
    Decimal(Id),
    Match(Id),
    /// These four are a list on the heap: the start, stop and step of a range, or the dict of a view.
    Range(Id),
    Keys(Id),
    Values(Id),
    Items(Id),
    /// One of the host's objects, which code can only pass on.
    Opaque(Id),
    /// An index into the table of builtins, or if it is "in the document", into the host's functions.
    Function(Id),
    /// A function and the value that it was read from.
    Method(Id),
    Module(Module),
}

const _: () = assert!(size_of::<Val>() == 16);

impl Val {
    pub const EMPTY_TEXT: Self = Self::Str(Text(0));

    #[inline]
    pub fn is_container(self) -> bool {
        matches!(self, Self::List(_) | Self::Tuple(_) | Self::Dict(_))
    }

    /// The value of a small integer or a bool.
    #[inline]
    pub fn as_small(self) -> Option<i64> {
        match self {
            Self::Int(n) => Some(n),
            Self::True => Some(1),
            Self::False => Some(0),
            _ => None,
        }
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int(_) | Self::Big(_) | Self::True | Self::False)
    }

    /// An integer or a float, and not a decimal.
    #[inline]
    pub fn is_number(self) -> bool {
        self.is_integer() || matches!(self, Self::Float(_))
    }

    /// This value, or `default` if it was left out.
    #[inline]
    pub fn or(self, default: Self) -> Self {
        if matches!(self, Self::Absent) { default } else { self }
    }

    /// The name that Python gives this value's type in messages.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Absent | Self::None => "NoneType",
            Self::False | Self::True => "bool",
            Self::Int(_) | Self::Big(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Dict(_) => "dict",
            Self::Date(_) => "datetime.date",
            Self::Time(_) | Self::ZonedTime(_) => "datetime.time",
            Self::DateTime(_) | Self::ZonedDateTime(_) => "datetime.datetime",
            Self::Zone(_) => "datetime.timezone",
            Self::Decimal(_) => "decimal.Decimal",
            Self::Delta(_) => "datetime.timedelta",
            Self::Match(_) => "re.Match",
            Self::Function(_) | Self::Method(_) => "function",
            Self::Module(_) => "module",
            Self::Range(_) => "range",
            Self::Keys(_) => "dict_keys",
            Self::Values(_) => "dict_values",
            Self::Items(_) => "dict_items",
            Self::Opaque(_) => "object",
        }
    }
}

impl From<bool> for Val {
    #[inline]
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

impl From<f64> for Val {
    #[inline]
    fn from(number: f64) -> Self {
        Self::Float(Float(number.to_bits()))
    }
}

/// The bits of an `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Float(u64);

impl Float {
    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u64)]
pub(crate) enum Module {
    Random,
    Math,
    Re,
    Datetime,
}

impl Module {
    pub const ALL: [Self; 4] = [Self::Random, Self::Math, Self::Re, Self::Datetime];

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Math => "math",
            Self::Re => "re",
            Self::Datetime => "datetime",
        }
    }
}

/// Marks what lives in a document rather than on the heap.
const IN_DOCUMENT: u64 = 1 << 63;

/// An object's place in its arena, which is also its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Id(u64);

impl Id {
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(index as u64)
    }

    #[inline]
    pub fn in_document(index: usize) -> Self {
        Self(index as u64 | IN_DOCUMENT)
    }

    #[inline]
    pub fn is_in_document(self) -> bool {
        self.0 & IN_DOCUMENT != 0
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// A string: an offset above a length, of 31 bits each. The two bits that are left say which [`Region`] it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Text(u64);

/// Where the bytes of a string are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Region {
    Heap,
    Document,
    /// The text of the code that is running, which outlives the run.
    Constants,
    /// One of the texts that the heap refers to and has not copied. The top of the offset is its number.
    Numbered,
}

const IS_LENT: u64 = 1 << 31;
const LENGTH: u64 = IS_LENT - 1;

impl Text {
    /// Numbered texts are shorter than this, and there are at most so many.
    pub const NUMBERED_BYTES: usize = 1 << 21;
    pub const NUMBERED_COUNT: usize = (1 << 31) / Self::NUMBERED_BYTES;

    #[inline]
    pub fn new(start: usize, len: usize) -> Self {
        Self((start as u64) << 32 | len as u64)
    }

    #[inline]
    pub fn in_document(start: usize, len: usize) -> Self {
        Self(Self::new(start, len).0 | IN_DOCUMENT)
    }

    /// The whole of the constants, whose length is given.
    #[inline]
    pub fn constants(len: usize) -> Self {
        Self(len as u64 | IS_LENT)
    }

    #[inline]
    pub fn numbered(number: usize, len: usize) -> Self {
        Self(Self::in_document(number * Self::NUMBERED_BYTES, len).0 | IS_LENT)
    }

    #[inline(always)]
    pub fn region(self) -> Region {
        match (self.0 & IS_LENT != 0, self.0 & IN_DOCUMENT != 0) {
            (false, false) => Region::Heap,
            (false, true) => Region::Document,
            (true, false) => Region::Constants,
            (true, true) => Region::Numbered,
        }
    }

    #[inline]
    pub fn is_on_heap(self) -> bool {
        self.0 & (IN_DOCUMENT | IS_LENT) == 0
    }

    /// Which numbered text it is a part of, and which part.
    #[inline]
    pub fn numbered_part(self) -> (usize, Range<usize>) {
        let start = self.range().start % Self::NUMBERED_BYTES;
        (self.range().start / Self::NUMBERED_BYTES, start..start + self.len())
    }

    /// The length in bytes.
    #[inline]
    pub fn len(self) -> usize {
        (self.0 & LENGTH) as usize
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        let start = ((self.0 & !IN_DOCUMENT) >> 32) as usize;
        start..start + self.len()
    }

    /// Whether `next` starts where this ends, in the same arena.
    #[inline]
    pub fn is_followed_by(self, next: Self) -> bool {
        (self.0 >> 32) + self.len() as u64 == next.0 >> 32 && (self.0 ^ next.0) & IS_LENT == 0
    }

    /// A part of this string, by bytes, without a copy.
    #[inline]
    pub fn slice(self, part: Range<usize>) -> Self {
        Self((self.0 & !LENGTH) + Self::new(part.start, part.len()).0)
    }
}
