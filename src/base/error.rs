//! The one error type, and the places in a source that it points at.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::base::sorting;

/// A result whose error is hognose's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Most kinds are the Python exception of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source is not Python.
    Syntax,
    /// The source is Python, but outside the subset.
    NotAllowed,
    /// A limit other than time was reached.
    Limit,
    /// The time limit was reached.
    Timeout,
    /// The host cancelled the run.
    Cancelled,
    /// A request, or the data given for one, is malformed.
    Request,
    /// A host's function, macro or tool failed, in a way that no other kind fits.
    Host,
    /// A process cannot be confined here, or that is turned off.
    Sandbox,
    /// Python's `AttributeError`.
    Attribute,
    /// Python's `IndexError`.
    Index,
    /// Python's `decimal.InvalidOperation`.
    InvalidOperation,
    /// Python's `KeyError`.
    Key,
    /// Python's `NameError`.
    Name,
    /// Python's `OSError`, which it raises for an absurd timestamp.
    Os,
    /// Python's `OverflowError`.
    Overflow,
    /// Python's `re.error`.
    Pattern,
    /// Python's `TypeError`.
    Type,
    /// Python's `ValueError`.
    Value,
    /// Python's `ZeroDivisionError`.
    ZeroDivision,
}

impl ErrorKind {
    /// The name that starts an error's text, such as `TypeError`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "SyntaxError",
            Self::NotAllowed => "NotAllowedError",
            Self::Limit => "LimitError",
            Self::Timeout => "TimeoutError",
            Self::Cancelled => "CancelledError",
            Self::Request => "RequestError",
            Self::Host => "HostError",
            Self::Sandbox => "SandboxError",
            Self::Attribute => "AttributeError",
            Self::Index => "IndexError",
            Self::InvalidOperation => "InvalidOperation",
            Self::Key => "KeyError",
            Self::Name => "NameError",
            Self::Os => "OSError",
            Self::Overflow => "OverflowError",
            Self::Pattern => "PatternError",
            Self::Type => "TypeError",
            Self::Value => "ValueError",
            Self::ZeroDivision => "ZeroDivisionError",
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A failure, or a diagnostic about a macro that a render went past. It displays as `Kind: message`, and with `{:#}`
/// also gives its line and column.
///
/// ```
/// use hognose::{ErrorKind, Variables};
///
/// let error = hognose::eval("vars['bag'][0]", &Variables::new()).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::NotAllowed);
/// assert_eq!((error.line(), error.column()), (Some(1), Some(12)));
/// assert_eq!(error.help(), Some("put the index in the path: vars['bag[0]']"));
/// assert!(format!("{error:#}").ends_with("are not allowed (line 1, column 12)"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<Cow<'static, str>>,
    span: Option<Span>,
    line_and_column: Option<(usize, usize)>,
    index: Option<usize>,
    row: Option<u64>,
    field: Option<Arc<Field>>,
    ends_the_run: bool,
}

/// A prompt of a preset, or a field of a card.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub name: String,
    pub text: Arc<str>,
}

impl Error {
    /// An error with no place, as a host's macro returns one.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            help: None,
            span: None,
            line_and_column: None,
            index: None,
            row: None,
            field: None,
            ends_the_run: false,
        }))
    }

    /// Adds advice on what to write instead.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<Cow<'static, str>>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without the kind.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to write instead, where there is something.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The bytes of the code or template that are at fault.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.map(Span::range)
    }

    /// The line on which the span starts, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line_and_column.map(|(line, _)| line)
    }

    /// The column at which the span starts, in characters from 1.
    pub fn column(&self) -> Option<usize> {
        self.0.line_and_column.map(|(_, column)| column)
    }

    /// Which of a request's messages or texts the span is in, from 0.
    pub fn index(&self) -> Option<usize> {
        self.0.index
    }

    /// Which row of a table failed, from 0.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// The name of the preset's prompt, or of the card's field, that the span is in.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_ref().map(|field| field.name.as_str())
    }

    /// The text of that prompt or field, in which the span, the line and the column count.
    pub fn field_text(&self) -> Option<&str> {
        self.0.field.as_ref().map(|field| &*field.text)
    }

    pub(crate) fn set_field(&mut self, field: &Arc<Field>) {
        (self.0.field, self.0.index) = (Some(Arc::clone(field)), None);
    }

    /// Whether this ends a whole render, rather than the one macro that met it.
    pub(crate) fn is_fatal(&self) -> bool {
        self.0.ends_the_run || matches!(self.kind(), ErrorKind::Limit | ErrorKind::Timeout | ErrorKind::Cancelled)
    }

    /// The same error, as one that is not a macro's own fault.
    pub(crate) fn ending_the_run(mut self) -> Self {
        self.0.ends_the_run = true;
        self
    }

    pub(crate) fn place(&self) -> Option<Span> {
        self.0.span
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self.0.line_and_column = None;
        self
    }

    pub(crate) fn in_item(mut self, index: Option<usize>) -> Self {
        self.0.index = index;
        self
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn in_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    pub(crate) fn reworded(mut self, message: impl fmt::Display) -> Self {
        self.0.message = message.to_string();
        self
    }

    /// Works out the line and column of the span.
    #[cold]
    pub(crate) fn located(mut self, source: &str) -> Self {
        locate_all(std::slice::from_mut(&mut self), source);
        self
    }
}

/// Gives each error its line and column, in one pass over `source`.
pub(crate) fn locate_all<'e>(errors: impl IntoIterator<Item = &'e mut Error>, source: &str) {
    let mut placed: Vec<_> =
        errors.into_iter().filter_map(|error| Some((error.0.span?.range().start, error))).collect();
    sorting::sort_by_key(&mut placed, |(start, _)| *start);
    let bytes = source.as_bytes();
    let (mut at, mut line, mut column) = (source.len() - without_bom(source).len(), 1, 1);
    for (start, error) in placed {
        while at < start.min(bytes.len()) {
            match bytes[at] {
                b'\r' if bytes.get(at + 1) == Some(&b'\n') => {}
                b'\n' | b'\r' => (line, column) = (line + 1, 1),
                _ => column += usize::from(source.is_char_boundary(at)),
            }
            at += 1;
        }
        error.0.line_and_column = Some((line, column));
    }
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), self.message())?;
        if let Some((line, column)) = self.0.line_and_column.filter(|_| f.alternate()) {
            write!(f, " (line {line}, column {column})")?;
        }
        self.0.row.map_or(Ok(()), |row| write!(f, ", in row {row}"))
    }
}

impl std::error::Error for Error {}

/// A range of bytes. The limits keep every text under 4 GiB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    /// All but the first `bytes`.
    #[inline]
    pub fn skip(self, bytes: usize) -> Self {
        Self { start: self.start + bytes as u32, ..self }
    }

    #[inline]
    pub fn first(self, bytes: usize) -> Self {
        Self { end: self.start + bytes as u32, ..self }
    }

    #[inline]
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// A user's text inside a message: quoted, cut short, and with control characters escaped.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 60;
        f.write_str("'")?;
        let mut chars = self.0.chars();
        for c in chars.by_ref().take(SHOWN) {
            if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") }?;
        }
        f.write_str(if chars.next().is_some() { "...'" } else { "'" })
    }
}

/// Builds an [`Error`]: `error!(Type, "no {thing}")`.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::base::error::Error::new($crate::base::error::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`Error`] from the enclosing function.
macro_rules! fail {
    ($($error:tt)+) => {
        return Err($crate::base::error::error!($($error)+))
    };
}

pub(crate) use {error, fail};
