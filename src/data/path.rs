//! Paths into the variable table, such as `a.b[1].c` and `a['dotted.key']`, split and hashed ahead of use.
//!
//! Every text is a path: an unclosed bracket runs to the end, and empty steps are dropped.

use std::ops::Range;

use crate::base::error::{Result, Span};
use crate::base::meter::Meter;
use crate::data::directory::{self, Address, Line};
use crate::data::{Key, Val, hash_text, is_plain_name};
use crate::semantics::text::strip;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    /// The span is in the text that holds the path.
    Key {
        name: Span,
        hash: u64,
    },
    Index(i64),
}

/// The steps of any number of paths, and their text.
#[derive(Default)]
pub(crate) struct Paths {
    text: String,
    steps: Vec<Step>,
}

/// A parsed path. One that is a plain name is complete here, and has nothing in a [`Paths`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct PathId {
    text: Span,
    /// The variable that it starts at, or `NO_VARIABLE`.
    hash: u64,
    name: Span,
    /// The steps from there.
    steps: Span,
}

/// No text has this hash, so a path that is empty, or starts with an index, finds nothing by it.
const NO_VARIABLE: u64 = 0;

/// A literal path in code, with all that finding its variable takes in one place.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub id: PathId,
    address: Address,
    first_line: u32,
    /// If the code writes the whole variable, where its name is in the code's text.
    pub spelling: Option<u32>,
}

impl Site {
    /// Adds the site of `id`, which is in `paths`, and gives its index.
    #[inline]
    pub fn add(id: PathId, paths: &Paths, sites: &mut Vec<Self>) -> u32 {
        let path = paths.get(&id);
        let mut hash = id.hash;
        for step in path.steps() {
            hash = match *step {
                Step::Key { hash: key, .. } => directory::hash_with_step(hash, key),
                Step::Index(index) => directory::hash_with_step(hash, index.cast_unsigned()),
            };
        }
        let written = if path.has_steps() { id.text } else { id.name };
        let site = Self { id, address: Address::FREE, first_line: directory::first_line(hash), spelling: None };
        sites.push_mut(site).address.fill(&paths.text.as_bytes()[written.range()], path.has_steps());
        sites.len() as u32 - 1
    }

    #[inline(always)]
    pub fn hash(&self) -> u64 {
        self.id.hash
    }

    #[inline(always)]
    pub fn has_steps(&self) -> bool {
        self.id.steps.start != self.id.steps.end
    }

    #[inline(always)]
    pub fn has_variable(&self) -> bool {
        self.id.hash != NO_VARIABLE
    }

    /// What a directory has at its path.
    #[inline(always)]
    pub fn find_in(&self, lines: &[Line]) -> Option<Val> {
        directory::find(lines, self.first_line, &self.address)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Path<'a> {
    text: &'a str,
    steps: &'a [Step],
    id: &'a PathId,
}

impl PathId {
    /// The path of the one variable whose name is at `span`, whatever dots and brackets are in it.
    #[inline]
    pub fn of_name(text: &str, span: Span) -> Self {
        Self::of_key(Key::hashed(text, span, hash_text(&text[span.range()])))
    }

    #[inline(always)]
    pub fn of_key(Key { span, hash, .. }: Key) -> Self {
        Self { text: span, hash, name: span, steps: Span::default() }
    }

    /// The path, if it is that of a name in `text`.
    #[inline(always)]
    pub fn in_text<'a>(&'a self, text: &'a str) -> Path<'a> {
        Path { text, steps: &[], id: self }
    }
}

impl Paths {
    /// The most memory that one byte of a path takes once parsed.
    pub const BYTES_PER_BYTE: usize = 1 + size_of::<Step>() / 2;

    /// What it costs to parse or to follow a path of `len` bytes.
    #[inline]
    pub fn price(len: usize) -> usize {
        1 + len / 4
    }

    /// Makes room for about `bytes` of paths, where that is little.
    pub fn reserve(&mut self, bytes: usize) {
        self.text.reserve(bytes.min(512));
    }

    /// Adds a path, with a copy of its text. The caller has paid for the memory.
    pub fn add(&mut self, path: &str, meter: &mut Meter) -> Result<PathId> {
        let start = self.text.len();
        self.text.push_str(path);
        parse(&self.text, Span::new(start, self.text.len()), &mut self.steps, meter)
    }

    /// Adds the path of the one variable of this name, which takes no parsing.
    #[inline]
    pub fn add_name(&mut self, name: &str) -> PathId {
        let span = Span::new(self.text.len(), self.text.len() + name.len());
        self.text.push_str(name);
        PathId { text: span, hash: hash_text(name), name: span, steps: Span::default() }
    }

    /// A path from [`Self::add`].
    #[inline(always)]
    pub fn get<'a>(&'a self, id: &'a PathId) -> Path<'a> {
        Path { text: &self.text, steps: &self.steps, id }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.steps.clear();
    }

    pub fn bytes(&self) -> usize {
        self.text.capacity() + self.steps.capacity() * size_of::<Step>()
    }
}

/// Appends the step that reads exactly this key, unless no path can spell it. Says whether it did.
pub(crate) fn push_key(path: &mut String, key: &str) -> bool {
    if is_plain_name(key) {
        path.extend([if path.is_empty() { "" } else { "." }, key]);
        return true;
    }
    let Some(quote) = ["'", "\""].into_iter().find(|quote| !key.is_empty() && !key.contains(quote)) else {
        return false;
    };
    path.extend(["[", quote, key, quote, "]"]);
    true
}

fn parse(text: &str, span: Span, steps: &mut Vec<Step>, meter: &mut Meter) -> Result<PathId> {
    meter.charge(Paths::price(span.len()))?;
    let (path, first_step) = (&text[..span.end as usize], steps.len());
    let mut id = PathId { text: span, hash: NO_VARIABLE, name: Span::default(), steps: Span::default() };
    let mut at = span.start as usize;
    while at < path.len() {
        meter.charge(1)?;
        match read_step(path, &mut at) {
            Written::Index(index) => steps.push(Step::Index(index)),
            Written::Name(name) if name.is_empty() => {}
            Written::Name(name) => {
                let (name, hash) = (Span::new(name.start, name.end), hash_text(&path[name]));
                if id.hash == NO_VARIABLE && steps.len() == first_step {
                    (id.hash, id.name) = (hash, name);
                } else {
                    steps.push(Step::Key { name, hash });
                }
            }
        }
    }
    id.steps = Span::new(first_step, steps.len());
    Ok(id)
}

/// A step as it is written.
enum Written {
    Name(Range<usize>),
    Index(i64),
}

/// Reads the step that starts at `at`, and moves past it.
#[inline(always)]
fn read_step(path: &str, at: &mut usize) -> Written {
    let (bytes, start) = (path.as_bytes(), *at);
    let until = |from: usize, stops: [u8; 2]| {
        from + bytes[from..].iter().take_while(|&&byte| byte != stops[0] && byte != stops[1]).count()
    };
    match bytes[start..] {
        [b'[', quote @ (b'\'' | b'"'), ..] => {
            let end = until(start + 2, [quote; 2]);
            *at = until(end, [b']'; 2]) + 1;
            Written::Name(start + 2..end)
        }
        [b'[', ..] => {
            let end = until(start + 1, [b']'; 2]);
            *at = end + 1;
            let inside = strip(path, start + 1..end);
            index(&path[inside.clone()]).map_or(Written::Name(inside), Written::Index)
        }
        _ => {
            let name_start = start + usize::from(bytes[start] == b'.');
            *at = until(name_start, [b'.', b'[']);
            Written::Name(name_start..*at)
        }
    }
}

/// Reads `-?[0-9]+`. An index too large for an `i64` is as far out of range as the largest.
fn index(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let saturated = if digits.len() < text.len() { i64::MIN } else { i64::MAX };
    (!digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit())).then(|| text.parse().unwrap_or(saturated))
}

impl<'a> Path<'a> {
    /// The variable that it starts at. Unless it [has one](Self::has_variable), nothing has this key.
    #[inline(always)]
    pub fn variable(self) -> Key<'a> {
        self.key(self.id.name, self.id.hash)
    }

    #[inline(always)]
    pub fn has_variable(self) -> bool {
        self.id.hash != NO_VARIABLE
    }

    /// Whether it goes on from its variable.
    #[inline(always)]
    pub fn has_steps(self) -> bool {
        self.id.steps.start != self.id.steps.end
    }

    /// Whether it means the whole table.
    pub fn is_empty(self) -> bool {
        !self.has_variable() && !self.has_steps()
    }

    /// The steps that follow its variable.
    #[inline]
    pub fn steps(self) -> &'a [Step] {
        &self.steps[self.id.steps.range()]
    }

    /// The key of one of its steps.
    #[inline(always)]
    pub fn key(self, name: Span, hash: u64) -> Key<'a> {
        Key::hashed(self.text, name, hash)
    }

    /// The path as it was written.
    pub fn text(self) -> &'a str {
        &self.text[self.id.text.range()]
    }
}

/// The position that a Python index means in a sequence of `len` items.
#[inline]
pub(crate) fn position(index: i64, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i64 } else { index }).ok().filter(|&at| at < len)
}
