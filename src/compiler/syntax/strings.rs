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

/// How many bytes start `text` that mean nothing special in any kind of literal.
#[inline(always)]
fn plain_length(text: &[u8]) -> usize {
    static IS_SPECIAL: [bool; 256] = {
        let (mut table, special, mut at) = ([false; 256], b"\\{}\n\r'\"", 0);
        while at < special.len() {
            table[special[at] as usize] = true;
            at += 1;
        }
        table
    };
    text.iter().position(|&byte| IS_SPECIAL[usize::from(byte)]).unwrap_or(text.len())
}

/// The length of the literal that starts `text`, if it has no prefix, is not empty, and holds nothing special.
#[inline(always)]
pub(super) fn plain_literal_length(text: &[u8]) -> Option<usize> {
    let [quote @ (b'\'' | b'"'), rest @ ..] = text else { return None };
    let len = plain_length(rest);
    (len > 0 && rest.get(len) == Some(quote)).then_some(len + 2)
}

impl Quotes {
    /// Reads the prefix and opening quotes that start `literal`. Also gives their length.
    #[inline]
    pub fn opening(literal: &[u8]) -> (Self, usize) {
        if let [mark @ (b'\'' | b'"'), next, ..] = *literal
            && next != mark
        {
            return (Self { mark, len: 1, raw: false }, 1);
        }
        let prefix = literal.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let mark = literal[prefix];
        let len = if literal[prefix..].starts_with(&[mark; 3]) { 3 } else { 1 };
        (Self { mark, len, raw: literal[..prefix].iter().any(|byte| byte.eq_ignore_ascii_case(&b'r')) }, prefix + len)
    }

    /// How many bytes of text start `rest`, and what follows them.
    #[inline]
    pub fn scan(self, rest: &[u8], braces: Braces) -> (usize, Stop) {
        let mut at = 0;
        loop {
            at += plain_length(rest.get(at..).unwrap_or_default());
            let Some(&byte) = rest.get(at) else { break };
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
