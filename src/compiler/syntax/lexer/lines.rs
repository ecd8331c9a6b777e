//! Indentation, and the blank lines and comments that do not count for it.

use std::cmp::Ordering;

use super::{Indentation, Lexer, starts_with_token, syntax_error};
use crate::base::error::Result;
use crate::compiler::syntax::token::{Spanned, Token};

impl Lexer<'_> {
    pub(super) fn skip_comment(&mut self) {
        let rest = self.rest();
        self.tokens.bump(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
    }

    /// Skips blank lines, and measures the indentation of the next one. `None` at the end of the source.
    fn measure_line(&mut self) -> Option<Indentation> {
        let spaces = self.rest().iter().take_while(|&&byte| byte == b' ').count();
        if starts_with_token(&self.rest()[spaces..]) {
            self.tokens.bump(spaces);
            return Some((spaces as u32, spaces as u32));
        }
        let (mut measured, mut before_continuation): (Indentation, _) = ((0, 0), None);
        loop {
            let rest = self.rest();
            match rest {
                [] => return None,
                [b' ', ..] => {
                    let spaces = rest.iter().take_while(|&&byte| byte == b' ').count();
                    measured = (measured.0 + spaces as u32, measured.1 + spaces as u32);
                    self.tokens.bump(spaces - 1);
                }
                [b'\t', ..] => measured = ((measured.0 / 8 + 1).saturating_mul(8).min(1 << 31), measured.1 + 1),
                [b'\x0c', ..] => measured = (0, 0),
                [b'\n' | b'\r', ..] => (measured, before_continuation) = ((0, 0), None),
                [b'#', ..] => {
                    self.skip_comment();
                    continue;
                }
                [b'\\', b'\n' | b'\r', _, ..] if rest != b"\\\r\n" => {
                    before_continuation = before_continuation.or((measured.0 > 0).then_some((measured.0, measured.0)));
                    self.tokens.bump(if rest.starts_with(b"\\\r\n") { 2 } else { 1 });
                }
                _ => return Some(before_continuation.unwrap_or(measured)),
            }
            self.tokens.bump(1);
        }
    }

    /// Gives an indent, if the next line opens a block, and counts the blocks that it closes.
    #[inline]
    pub(super) fn start_line(&mut self) -> Result<Option<Spanned>> {
        let Some(line) = self.measure_line() else {
            self.dedents_due += self.blocks.drain(..).len();
            return Ok(None);
        };
        self.at_line_start = false;
        let (margin, at, open) = (*self.margin.get_or_insert(line), self.at(), self.blocks.len());
        while self.blocks.pop_if(|block| line.0 < block.0).is_some() {}
        self.dedents_due = open - self.blocks.len();
        let block = self.blocks.last().unwrap_or(&margin);
        match (line.0.cmp(&block.0), line.1.cmp(&block.1)) {
            (Ordering::Equal, Ordering::Equal) => Ok(None),
            (Ordering::Greater, Ordering::Greater) if self.dedents_due == 0 => {
                self.blocks.push(line);
                self.check_nesting(at).map(|()| Some(self.next_bytes(Token::Indent, 0)))
            }
            (wide, narrow) if wide == narrow => {
                Err(syntax_error("this line's indentation matches no outer block", at, at))
            }
            _ => Err(syntax_error("tabs and spaces are mixed in the indentation", at, at)),
        }
    }
}
