//! What a row of the table says about its function: the parameters, and what it does beyond giving a value.

/// The most parameters that a signature has.
pub(super) const MOST_PARAMETERS: usize = 9;

/// What a function does with its first argument. The compiler and the linter go by this, and not by its name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    None,
    /// Gives the variable that it names.
    Reads,
    /// Stores the second argument in the variable that it names, and gives empty text.
    Writes,
    /// Reads the variable that it names, which may be undefined, and writes it.
    Updates,
    /// Compiles it as a pattern, with the argument `flags`.
    TakesPattern,
}

/// Read from text such as `"iterable / * key? reverse?"`, where `/` and `*` are Python's, `?` marks a parameter that
/// can be left out, and a leading `*values` takes every positional argument.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    names: [&'static str; MOST_PARAMETERS],
    count: usize,
    pub required: usize,
    pub positional_only: usize,
    pub positional: usize,
    pub is_variadic: bool,
}

impl Signature {
    pub const fn new(mut text: &'static str) -> Self {
        let names = [""; MOST_PARAMETERS];
        let mut signature =
            Self { names, count: 0, required: 0, positional_only: 0, positional: 0, is_variadic: false };
        let mut by_keyword = false;
        while !text.is_empty() {
            let mut len = 0;
            while len < text.len() && text.as_bytes()[len] != b' ' {
                len += 1;
            }
            let (word, rest) = text.split_at(len);
            text = rest.trim_ascii_start();
            match word.as_bytes() {
                [b'/'] => signature.positional_only = signature.positional,
                [b'*', name @ ..] => (by_keyword, signature.is_variadic) = (true, !name.is_empty()),
                bytes => {
                    let is_optional = matches!(bytes, [.., b'?']);
                    signature.names[signature.count] = word.split_at(len - is_optional as usize).0;
                    signature.count += 1;
                    signature.positional += !by_keyword as usize;
                    signature.required += (!by_keyword && !is_optional) as usize;
                }
            }
        }
        signature
    }

    #[inline]
    pub fn names(&self) -> &[&'static str] {
        &self.names[..self.count]
    }

    /// Whether it takes this many positional arguments and no others.
    #[inline]
    pub fn accepts(&self, count: usize) -> bool {
        self.is_variadic || (self.required..=self.positional).contains(&count)
    }
}
