//! The values of literals, as the grammar's actions add them to the tree.

use super::ast::{Ast, List, NodeId, NodeKind};
use super::lexer::{Lexer, Margin, Subscripts};
use super::strings::{Quotes, plain_literal_length};
use crate::base::error::{Error, ErrorKind, Result, Span, error};
use crate::base::limits::Limits;
use crate::base::meter::Meter;
use crate::semantics::numerals::{parse_int, value_of_digits};
use crate::semantics::operators::Conversion;

impl Ast<'_> {
    #[inline]
    pub(super) fn path(&mut self, start: u32, end: u32) -> NodeId {
        let path = Span { start: start + "vars['".len() as u32, end: end - "']".len() as u32 };
        self.path_count += 1;
        self.path_bytes += path.len();
        self.add(NodeKind::Path(path), start, end)
    }

    #[inline]
    pub(super) fn integer(&mut self, start: u32, end: u32) -> Result<NodeId> {
        let digits = &self.source.as_bytes()[Span { start, end }.range()];
        match value_of_digits(digits) {
            Some(small) if small == 0 || digits[0] != b'0' => Ok(self.add(NodeKind::Int(small), start, end)),
            _ => self.any_integer(start, end),
        }
    }

    #[inline(never)]
    fn any_integer(&mut self, start: u32, end: u32) -> Result<NodeId> {
        let span = Span { start, end };
        let text = self.written(span);
        // The source was paid for by its length.
        let number = match parse_int(text, 0, &mut Meter::new(&Limits::HIGHEST)) {
            Ok(Some(number)) => Ok(number),
            Ok(None) => {
                Err(error!(Syntax, "an integer cannot start with 0").with_help("drop the 0, or write 0o for octal"))
            }
            Err(error) if error.kind() == ErrorKind::Value => Err(error!(Syntax, "{}", error.message())),
            Err(error) => Err(error),
        };
        let number = number.map_err(|error| error.at(span))?;
        let kind = i64::try_from(&number).map(NodeKind::Int).unwrap_or_else(|_| {
            self.bigs.push(number);
            NodeKind::Big(self.bigs.len() - 1)
        });
        Ok(self.add(kind, start, end))
    }

    pub(super) fn float(&mut self, start: u32, end: u32) -> NodeId {
        let text = &self.source[Span { start, end }.range()];
        let number = text.parse().or_else(|_| text.replace('_', "").parse()).unwrap_or_default();
        self.add(NodeKind::Float(number), start, end)
    }

    pub(super) fn string(&mut self, start: u32, end: u32) -> Result<NodeId> {
        if plain_literal_length(&self.source.as_bytes()[start as usize..]).is_some() {
            let (value, at) = (self.written(Span { start: start + 1, end: end - 1 }), self.text.len());
            self.text.push_str(value);
            return Ok(self.add(NodeKind::Str(Span::new(at, at + value.len())), start, end));
        }
        let (quotes, opening) = Quotes::opening(&self.source.as_bytes()[start as usize..]);
        let text = self.decode(Span::new(start as usize + opening, end as usize - quotes.len), quotes.raw, false)?;
        Ok(self.add(NodeKind::Str(text), start, end))
    }

    pub(super) fn format_text(&mut self, raw: bool, start: u32, end: u32) -> Result<NodeId> {
        let text = self.decode(Span { start, end }, raw, true)?;
        Ok(self.add(NodeKind::Str(text), start, end))
    }

    /// Literals that stand side by side. If all are plain, so is the whole: their values are adjacent in `text`.
    #[inline]
    pub(super) fn joined(&mut self, pieces: List, start: u32, end: u32) -> NodeId {
        if let Some(only) = pieces.only().filter(|&only| matches!(self[only].kind, NodeKind::Str(_))) {
            return self.widen(only, start, end);
        }
        let whole = self.items(pieces).try_fold(None, |whole: Option<Span>, piece| match piece.kind {
            NodeKind::Str(text) => Some(Some(whole.unwrap_or(text).to(text))),
            _ => None,
        });
        self.add(whole.map_or(NodeKind::Joined(pieces), |text| NodeKind::Str(text.unwrap_or_default())), start, end)
    }

    /// `{x = }`, which shows its own source, without comments, before its value.
    pub(super) fn echoed_field(
        &mut self,
        value: NodeId,
        conversion: Option<(u32, Conversion)>,
        spec: Option<NodeId>,
        start: u32,
        end: u32,
    ) -> Result<NodeId> {
        let echo_end = conversion.map(|(at, _)| at).or(spec.map(|spec| self[spec].span.start)).unwrap_or(end - 1);
        let typed = &self.source[start as usize..echo_end as usize];
        // A field inside another is shown by both.
        if self.text.len() > 8 * self.source.len() + 4096 {
            return Err(error!(Limit, "fields with '=' show more than 8 times the source, which is a fixed limit")
                .at(Span { start, end }));
        }
        let (mut echo, mut copied) = (String::new(), 1);
        // Only the lexer can tell a comment from a `#` in a string. With its brace, the field lexes as a dict would.
        let tokens = Lexer::new(typed, Margin::None, Subscripts::Apart).valid_tokens().skip(1);
        let spans = tokens.map(|(start, _, end)| (start as usize, end as usize));
        for (start, end) in
            spans.take(if typed.contains('#') { usize::MAX } else { 0 }).chain([(typed.len(), typed.len())])
        {
            for line in typed[copied..start].split_inclusive(['\n', '\r']) {
                echo.push_str(line.split_once('#').map_or(line, |(before, _)| before));
                echo.extend(line.chars().last().filter(|&last| line.contains('#') && matches!(last, '\n' | '\r')));
            }
            echo.push_str(&typed[start..end]);
            copied = end;
        }
        let text_start = self.text.len();
        self.text.push_str(&echo.replace("\r\n", "\n").replace('\r', "\n"));
        let echo = self.add(NodeKind::Str(Span::new(text_start, self.text.len())), start, echo_end);
        let conversion = conversion.map(|(_, conversion)| conversion).or(spec.is_none().then_some(Conversion::Repr));
        let field = self.add(NodeKind::Field { value, conversion, spec }, start, end);
        let pieces = self.push(List::of(echo), field);
        Ok(self.add(NodeKind::Joined(pieces), start, end))
    }

    /// Appends the value of a literal's body to `text`.
    fn decode(&mut self, body: Span, raw: bool, doubled_braces: bool) -> Result<Span> {
        const ALWAYS: u8 = 1;
        const UNLESS_RAW: u8 = 2;
        const IF_DOUBLED: u8 = 4;
        static SPECIAL: [u8; 256] = {
            let mut table = [0; 256];
            (table[b'\r' as usize], table[b'\\' as usize]) = (ALWAYS, UNLESS_RAW);
            (table[b'{' as usize], table[b'}' as usize]) = (IF_DOUBLED, IF_DOUBLED);
            table
        };
        let (start, mut rest) = (self.text.len(), self.written(body));
        let wanted = ALWAYS | if raw { 0 } else { UNLESS_RAW } | if doubled_braces { IF_DOUBLED } else { 0 };
        let is_special = |byte| SPECIAL[usize::from(byte)] & wanted != 0;
        while let Some(at) = rest.bytes().position(is_special) {
            self.text.push_str(&rest[..at]);
            rest = &rest[at..];
            let (value, len) = match rest.as_bytes() {
                [b'\r', b'\n', ..] => (Some('\n'), 2),
                [b'\r', ..] => (Some('\n'), 1),
                [b'\\', after @ ..] => {
                    let at = body.end as usize - rest.len();
                    escape(after).map_err(|error| error.at(Span::new(at, at + 2)))?
                }
                other => (Some(char::from(other[0])), other.len().min(2)),
            };
            self.text.extend(value);
            rest = &rest[len..];
        }
        self.text.push_str(rest);
        Ok(Span::new(start, self.text.len()))
    }
}

/// The character that a backslash and the bytes `after` it stand for, and how long the escape is.
fn escape(after: &[u8]) -> Result<(Option<char>, usize), Error> {
    let number = |digits: &[u8], radix| {
        digits.iter().try_fold(0, |n, &digit| Some(n * radix + char::from(digit).to_digit(radix)?))
    };
    let simple = match *after {
        [b'\r', b'\n', ..] => return Ok((None, 3)),
        [b'\n' | b'\r', ..] => return Ok((None, 2)),
        [b'0'..=b'7', ..] => {
            let len = after.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            return Ok((number(&after[..len], 8).and_then(char::from_u32), 1 + len));
        }
        [letter @ (b'x' | b'u' | b'U'), ..] => {
            let (len, letter) = (
                match letter {
                    b'x' => 2,
                    b'u' => 4,
                    _ => 8,
                },
                char::from(letter),
            );
            return match after.get(1..=len).and_then(|digits| number(digits, 16)) {
                Some(0xd800..=0xdfff) => Err(error!(NotAllowed, "lone surrogates are not allowed in text")
                    .with_help("write the character itself, or its whole code, as in \\U0001F642")),
                Some(code @ ..0x11_0000) => Ok((char::from_u32(code), 2 + len)),
                _ => Err(error!(Syntax, "\\{letter} must be followed by a character's code in {len} hex digits")
                    .with_help("write \\\\ for a plain backslash, or use a raw string: r'...'")),
            };
        }
        [b'N', ..] => {
            return Err(error!(NotAllowed, "\\N{{...}} escapes are not allowed")
                .with_help("write the character itself, or its code, as in \\u2022"));
        }
        [same @ (b'\\' | b'\'' | b'"'), ..] => same,
        [b'a', ..] => 0x07,
        [b'b', ..] => 0x08,
        [b'f', ..] => 0x0c,
        [b'n', ..] => b'\n',
        [b'r', ..] => b'\r',
        [b't', ..] => b'\t',
        [b'v', ..] => 0x0b,
        _ => return Ok((Some('\\'), 1)),
    };
    Ok((Some(simple.into()), 2))
}
