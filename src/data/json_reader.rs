//! Reads JSON straight into a document.
//!
//! `serde_json` cannot do this job: it rejects lone surrogates, and keeps big integers only under a feature that
//! would spread to every crate that depends on this one.

use super::{Builder, Val, Value};
use crate::base::error::{Error, Quoted, Result, Span, error, without_bom};
use crate::base::limits::{DATA_NESTING, INTEGER_DIGITS, JSON_STRUCTURE_BYTES, MOST_BYTES};

/// What was read. Well-formed JSON that holds data past a limit has both a value and a problem.
pub(crate) struct Reading {
    pub value: Value,
    pub problem: Option<Error>,
}

impl Reading {
    pub fn into_value(self) -> Result<Value> {
        self.problem.map_or(Ok(self.value), Err)
    }
}

/// Reads one JSON text, whose containers may go `depth` deep.
pub(crate) fn read(json: &str, depth: usize) -> Reading {
    let mut problem = None;
    let value = Value::build(|builder| {
        let at = json.len() - without_bom(json).len();
        let mut reader = Reader { json, at, builder, depth, field: Val::None, problem: None };
        let root = reader.whole();
        problem = root.as_ref().err().cloned().or(reader.problem);
        root.unwrap_or(Val::None)
    });
    Reading { value, problem }
}

/// Reads the value that `json` starts with, and gives how far it got, whether or not it failed.
#[cfg(feature = "extract")]
pub(crate) fn read_start(json: &str) -> (Result<Value>, usize) {
    let mut builder = Builder::default();
    let mut reader =
        Reader { json, at: 0, builder: &mut builder, depth: DATA_NESTING + 1, field: Val::None, problem: None };
    let (root, end) = (reader.value(0).and_then(|root| reader.problem.map_or(Ok(root), Err)), reader.at);
    (root.map(|root| Value { document: builder.document.into(), root }), end)
}

struct Reader<'a> {
    json: &'a str,
    at: usize,
    builder: &'a mut Builder,
    depth: usize,
    /// The key of the outermost object that is being read.
    field: Val,
    problem: Option<Error>,
}

impl Reader<'_> {
    fn whole(&mut self) -> Result<Val> {
        if self.json.len() > MOST_BYTES {
            return Err(error!(Request, "the JSON is larger than 2 GiB"));
        }
        // A small request then needs no buffer to grow.
        self.builder.reserve(self.json.len(), (self.json.len() / 8).min(24));
        let root = self.value(0)?;
        match self.peek() {
            None => Ok(root),
            Some(_) => Err(self.expected("nothing more")),
        }
    }

    /// The next byte that is not blank.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.json.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                next => return next.copied(),
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        let placed = error!(Request, "").at(Span::new(self.at, self.at)).located(self.json);
        let (line, column) = (placed.line().unwrap_or(1), placed.column().unwrap_or(1));
        match self.json.get(self.at..).and_then(|rest| rest.chars().next()) {
            Some(found) => {
                let found = Quoted(&found.to_string()).to_string();
                error!(Request, "not valid JSON: expected {what} but found {found} at line {line}, column {column}")
            }
            None => error!(Request, "not valid JSON: it is cut short at line {line}, column {column}; expected {what}"),
        }
    }

    /// Notes data past a limit, and goes on, so that a request's `id` can still be echoed.
    #[cold]
    fn past_limit(&mut self, what: std::fmt::Arguments<'_>) -> Val {
        self.problem.get_or_insert_with(|| match self.field {
            Val::Str(field) => error!(Request, "{} holds {what}", Quoted(self.builder.document.text(field))),
            _ => error!(Request, "the JSON holds {what}"),
        });
        Val::None
    }

    fn value(&mut self, depth: usize) -> Result<Val> {
        match self.peek() {
            _ if self.json.len() > JSON_STRUCTURE_BYTES / 64
                && self.builder.structure_bytes() > JSON_STRUCTURE_BYTES =>
            {
                self.past_limit(format_args!(
                    "more values than fit the fixed limit of {} MiB",
                    JSON_STRUCTURE_BYTES >> 20
                ));
                Err(self.problem.take().unwrap_or_else(|| self.expected("less")))
            }
            Some(b'"') => self.string(),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b'[' | b'{') if depth == self.depth => self.skip_container(),
            Some(b'[') => self.array(depth),
            Some(b'{') => self.object(depth),
            _ => {
                for (word, value) in [("true", Val::True), ("false", Val::False), ("null", Val::None)] {
                    if self.json[self.at..].starts_with(word) {
                        self.at += word.len();
                        return Ok(value);
                    } else if word.starts_with(&self.json[self.at..]) {
                        self.at = self.json.len();
                    }
                }
                Err(self.expected("a value"))
            }
        }
    }

    fn array(&mut self, depth: usize) -> Result<Val> {
        let mark = self.builder.open();
        self.at += 1;
        let mut more = !self.eat(b']');
        while more {
            let item = self.value(depth + 1)?;
            self.builder.push(item);
            more = self.separator(b']', "',' or ']'")?;
        }
        Ok(self.builder.list(mark))
    }

    fn object(&mut self, depth: usize) -> Result<Val> {
        let mark = self.builder.open();
        self.at += 1;
        let mut more = !self.eat(b'}');
        while more {
            if self.peek() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            let key = self.string()?;
            if depth == 0 {
                self.field = key;
            }
            if !self.eat(b':') {
                return Err(self.expected("':'"));
            }
            self.builder.push(key);
            let value = self.value(depth + 1)?;
            self.builder.push(value);
            more = self.separator(b'}', "',' or '}'")?;
        }
        Ok(self.builder.dict(mark))
    }

    /// Whether another item follows.
    #[inline]
    fn separator(&mut self, closer: u8, expected: &str) -> Result<bool> {
        if self.eat(b',') {
            Ok(true)
        } else if self.eat(closer) {
            Ok(false)
        } else {
            Err(self.expected(expected))
        }
    }

    #[cold]
    fn skip_container(&mut self) -> Result<Val> {
        let mut open = 0_usize;
        loop {
            match self.peek() {
                None => return Err(self.expected("a closing bracket")),
                Some(b'"') => {
                    self.string()?;
                    continue;
                }
                Some(b'[' | b'{') => open += 1,
                Some(b']' | b'}') => open -= 1,
                Some(_) => {}
            }
            self.at += 1;
            if open == 0 {
                return Ok(self.past_limit(format_args!("data nested more than {DATA_NESTING} deep")));
            }
        }
    }

    fn digits(&mut self) -> Result<usize> {
        let count = self.json.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(count) }
    }

    fn eat_one_of(&mut self, bytes: &[u8]) -> bool {
        let found = self.json.as_bytes().get(self.at).is_some_and(|byte| bytes.contains(byte));
        self.at += usize::from(found);
        found
    }

    fn number(&mut self) -> Result<Val> {
        let start = self.at;
        self.eat_one_of(b"-");
        let digits = if self.eat_one_of(b"0") { 1 } else { self.digits()? };
        let whole_end = self.at;
        if self.eat_one_of(b".") {
            self.digits()?;
        }
        if self.eat_one_of(b"eE") {
            self.eat_one_of(b"+-");
            self.digits()?;
        }
        let text = &self.json[start..self.at];
        Ok(if self.at > whole_end {
            match text.parse::<f64>() {
                Ok(number) if number.is_finite() => number.into(),
                _ => self.past_limit(format_args!("a number too large for a float")),
            }
        } else if let Ok(small) = text.parse() {
            Val::Int(small)
        } else if digits <= INTEGER_DIGITS {
            self.builder.integer(text.parse().unwrap_or_default())
        } else {
            self.past_limit(format_args!("an integer of more than {INTEGER_DIGITS} digits"))
        })
    }

    fn string(&mut self) -> Result<Val> {
        let start = self.builder.document.text.len();
        self.at += 1;
        loop {
            let end = self.at + plain_prefix(&self.json.as_bytes()[self.at..]);
            self.builder.document.text.push_str(&self.json[self.at..end]);
            self.at = end;
            match self.json.as_bytes().get(end) {
                Some(b'"') => {
                    self.at += 1;
                    return Ok(self.builder.text_since(start));
                }
                Some(b'\\') => {
                    let c = self.escape()?;
                    self.builder.document.text.push(c);
                }
                _ => return Err(self.expected("a closing '\"'")),
            }
        }
    }

    fn escape(&mut self) -> Result<char> {
        if let Some(unit) = self.code_unit() {
            self.at += 6;
            let low = self.code_unit().filter(|low| unit & 0xfc00 == 0xd800 && low & 0xfc00 == 0xdc00);
            self.at += if low.is_some() { 6 } else { 0 };
            let decoded = char::decode_utf16([unit].into_iter().chain(low)).next();
            return Ok(decoded.and_then(Result::ok).unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        self.at += 1;
        if self.json[self.at..].strip_prefix('u').is_some_and(|rest| rest.len() < 4 && !rest.contains('"')) {
            self.at = self.json.len();
        }
        let c = match self.json.as_bytes().get(self.at) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'n') => '\n',
            Some(b't') => '\t',
            Some(b'r') => '\r',
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            _ => return Err(self.expected("an escape such as \\n, \\\\ or \\u00e9")),
        };
        self.at += 1;
        Ok(c)
    }

    /// The value of a `\uXXXX` that comes next.
    fn code_unit(&self) -> Option<u16> {
        let digits = self.json.as_bytes().get(self.at..self.at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    }
}

/// How many bytes come before the first quote, backslash or control character. It tests eight at a time.
#[inline]
pub(super) fn plain_prefix(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word;
    let (words, tail) = bytes.as_chunks();
    for (at, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let special = (below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1)) & ONES << 7;
        if special != 0 {
            return at * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
}
