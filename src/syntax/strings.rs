//! Where a string literal, or a stretch of an f-string's text, ends.

/// How a literal is quoted.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Quotes {
    mark: u8,
    /// 1 or 3.
    pub len: usize,
    pub raw: bool,
}

/// What a stretch of text stops at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Quotes,
    OpenBrace,
    CloseBrace,
    /// The end of the source, or of the line where the quotes are single.
    Unclosed,
}

/// Which braces stop a stretch of text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Braces {
    None,
    /// In an f-string, where a doubled brace is text.
    Single,
    /// In a format spec.
    All,
}

impl Quotes {
    /// Reads the prefix and opening quotes that start `literal`. Also gives their length.
    #[inline]
    pub fn opening(literal: &[u8]) -> (Self, usize) {
        let prefix = literal.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let mark = literal[prefix];
        let len = if literal[prefix..].starts_with(&[mark; 3]) { 3 } else { 1 };
        (Self { mark, len, raw: literal[..prefix].iter().any(|byte| byte.eq_ignore_ascii_case(&b'r')) }, prefix + len)
    }

    /// How many bytes of text start `rest`, and what follows them.
    #[inline]
    pub fn scan(self, rest: &[u8], braces: Braces) -> (usize, Stop) {
        let mut at = 0;
        while let Some(&byte) = rest.get(at) {
            at += match byte {
                b'\\' => match rest[at + 1..] {
                    [b'\r', b'\n', ..] => 3,
                    [b'{' | b'}', ..] | [] => 1,
                    _ => 2,
                },
                b'{' | b'}' if braces == Braces::Single && rest.get(at + 1) == Some(&byte) => 2,
                b'{' if braces != Braces::None => return (at, Stop::OpenBrace),
                b'}' if braces != Braces::None => return (at, Stop::CloseBrace),
                b'\n' | b'\r' if self.len == 1 => break,
                _ if byte == self.mark && (self.len == 1 || rest[at..].starts_with(&[byte; 3])) => {
                    return (at, Stop::Quotes);
                }
                _ => 1,
            };
        }
        (at, Stop::Unclosed)
    }
}
