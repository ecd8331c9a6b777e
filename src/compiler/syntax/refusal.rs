//! The wording of refusals.
//!
//! The parser only says which token it could not take. That token, with the tokens around it, tells which construct
//! was meant: a `for` inside brackets is a comprehension. All of this runs only after a failure.

use super::lexer::Lexer;
use super::token::{Spanned, Token};
use crate::base::error::{Error, Quoted, Span, error};
use crate::data::path::push_key;
use crate::semantics::operators::{Binary, Comparison};

const NO_LOOPS: &str =
    "to go through a list or a text, use sum, min, max, sorted, re.findall, re.sub or the in operator";

const NO_SLICES: &str =
    "re.match('.{0,10}', text).group() takes the start of a text, and legacy_reverse(text) reverses it";

fn not_allowed(what: &str, help: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    error!(NotAllowed, "{what} not allowed").with_help(help)
}

/// An open bracket, and what has been seen in it.
#[derive(Clone, Copy)]
struct Bracket {
    opener: Spanned,
    /// The token before it.
    after: Option<Token>,
    /// Whether the current item has had a `:`, or started with `**`.
    item_is_pair: bool,
    has_pairs: bool,
}

impl Bracket {
    fn is_subscript(&self) -> bool {
        self.opener.1 == Token::OpenBracket && (self.after == Some(Token::Vars) || ends_operand(self.after))
    }
}

/// The surroundings of the token that the parser refused.
struct Context<'s> {
    source: &'s str,
    /// The statement's tokens before it, and the line's tokens after it.
    before: Vec<Spanned>,
    after: Vec<Spanned>,
    brackets: Vec<Bracket>,
    last_closed: Option<Bracket>,
    /// The last token of the line before.
    previous_line_end: Option<Token>,
}

fn ends_operand(token: Option<Token>) -> bool {
    use Token::{CloseBrace, CloseBracket, CloseParen, False, Float, FormatEnd, Integer, Name, String, True};
    matches!(token, Some(Name | Integer | Float | String | FormatEnd | True | False | Token::None))
        || matches!(token, Some(CloseParen | CloseBracket | CloseBrace))
}

/// Says why `bad` could not be parsed. `None` is the end of the source.
pub(super) fn explain(lexer: Lexer, bad: Option<Spanned>) -> Error {
    let source = lexer.source;
    let end = source.trim_end().len() as u32;
    let bad = bad.unwrap_or((end, Token::Dedent, end));
    let mut tokens = lexer.valid_tokens();
    let mut context =
        Context { source, before: vec![], after: vec![], brackets: vec![], last_closed: None, previous_line_end: None };
    tokens.by_ref().take_while(|&token| token != bad).for_each(|token| context.pass(token));
    context.after = tokens.take_while(|token| bad.1 != Token::Newline && token.1 != Token::Newline).collect();
    let (error, (start, _, end_of_token)) = context.explain(bad);
    error.at(if start >= end { Span::new(end as usize, end as usize) } else { Span { start, end: end_of_token } })
}

impl Context<'_> {
    fn text(&self, (start, _, end): Spanned) -> &str {
        &self.source[Span { start, end }.range()]
    }

    fn previous(&self) -> Option<Token> {
        self.before.last().map(|token| token.1)
    }

    fn pass(&mut self, token: Spanned) {
        let previous = self.previous();
        match (token.1, self.brackets.last_mut()) {
            (Token::Newline | Token::Semicolon | Token::Indent | Token::Dedent, _) => {
                self.previous_line_end = previous;
                return self.before.clear();
            }
            (Token::OpenParen | Token::OpenBracket | Token::OpenBrace | Token::FieldStart, _) => {
                self.brackets.push(Bracket { opener: token, after: previous, item_is_pair: false, has_pairs: false });
            }
            (Token::CloseParen | Token::CloseBracket | Token::CloseBrace | Token::FieldEnd, _) => {
                self.last_closed = self.brackets.pop();
            }
            (Token::Comma, Some(bracket)) => bracket.item_is_pair = false,
            (Token::Colon | Token::Power, Some(bracket)) if token.1 == Token::Colon || !ends_operand(previous) => {
                (bracket.item_is_pair, bracket.has_pairs) = (true, true);
            }
            _ => {}
        }
        self.before.push(token);
    }

    /// The error, and the token to point at.
    fn explain(&self, bad: Spanned) -> (Error, Spanned) {
        let (previous, bracket) = (self.previous(), self.brackets.last());
        let inside = bracket.map(|bracket| bracket.opener.1);
        if let Some(found) = self.soft_keyword(bad) {
            return found;
        }
        if let Some(&vars) = self.before.last().filter(|token| token.1 == Token::Vars) {
            let error = error!(NotAllowed, "vars is only allowed as vars[path], or last in: path in vars");
            return (error.with_help("vars['name'] reads one variable, and getvar('') gives a copy of them all"), vars);
        }
        let error = match bad.1 {
            Token::Forbidden => self.keyword(self.text(bad), inside),
            Token::Bytes => not_allowed("bytes are", "drop the b to write text"),
            Token::Imaginary => not_allowed("complex numbers are", "use an int or a float"),
            Token::OpenBracket if ends_operand(previous) => self.subscript(),
            Token::Colon if bracket.is_some_and(Bracket::is_subscript) => not_allowed("slices are", NO_SLICES),
            Token::Comma | Token::CloseBrace if inside == Some(Token::OpenBrace) && ends_operand(previous) => {
                match bracket {
                    Some(bracket) if !bracket.has_pairs => {
                        return (not_allowed("sets are", "use a list or a tuple, as in: x in [1, 2]"), bracket.opener);
                    }
                    _ => error!(Syntax, "expected ':' and a value after this key"),
                }
            }
            Token::Star | Token::Operator(_) if previous == Some(Token::Operator(Binary::And)) => {
                error!(Syntax, "'&&' is not an operator").with_help("write and")
            }
            Token::Star if self.starts_item() => {
                not_allowed("unpacking with * is", "join lists with +; min and max take a list as it is")
            }
            Token::Power if self.starts_item() && inside == Some(Token::OpenParen) => {
                not_allowed("passing arguments with ** is", "write each keyword argument out")
            }
            Token::Operator(Binary::MatrixMultiply) if previous.is_none() => {
                not_allowed("decorators are", "write the expression directly")
            }
            _ if let Some(opener) = self.unclosed_on_an_earlier_line(bad) => {
                return (error!(Syntax, "{} is never closed", Quoted(self.text(opener))), opener);
            }
            _ => self.malformed(bad),
        };
        (error, bad)
    }

    /// The bracket that is open at `bad`, if nothing closes it. The later line is then likely to be right as it is.
    fn unclosed_on_an_earlier_line(&self, bad: Spanned) -> Option<Spanned> {
        let opener = self.brackets.last()?.opener;
        let mut depth = 0_usize;
        for (_, token, _) in std::iter::once(&bad).chain(&self.after) {
            match token {
                Token::OpenParen | Token::OpenBracket | Token::OpenBrace | Token::FieldStart => depth += 1,
                Token::CloseParen | Token::CloseBracket | Token::CloseBrace | Token::FieldEnd => {
                    depth = depth.checked_sub(1)?
                }
                _ => {}
            }
        }
        // The tokens end early at one that is not valid.
        let unread = self.source.get(self.after.last().unwrap_or(&bad).2 as usize..)?;
        let is_earlier = self.source.get(opener.2 as usize..bad.0 as usize)?.contains('\n');
        (is_earlier && !unread.contains([')', ']', '}'])).then_some(opener)
    }

    fn starts_item(&self) -> bool {
        use Token::{Assign, Comma, FieldStart, OpenBrace, OpenBracket, OpenParen};
        matches!(self.previous(), None | Some(Comma | Assign | OpenParen | OpenBracket | OpenBrace | FieldStart))
    }

    /// `match` and `type` are names, except where they start their statements.
    fn soft_keyword(&self, bad: Spanned) -> Option<(Error, Spanned)> {
        let first = *self.before.first()?;
        let last = self.after.last().or((bad.1 != Token::Newline).then_some(&bad)).or(self.before.last())?;
        match self.text(first) {
            "match" if last.1 == Token::Colon => Some((not_allowed("match statements are", "use if and elif"), first)),
            "type" if self.before.len() == 1 && bad.1 == Token::Name => {
                Some((not_allowed("type aliases are", "remove it: annotations are never evaluated"), first))
            }
            _ => None,
        }
    }

    fn keyword(&self, word: &str, inside: Option<Token>) -> Error {
        match word {
            "import" | "from" => not_allowed("imports are", "random, math, re and datetime are there without one"),
            "for" | "async" if inside.is_some() => {
                not_allowed("comprehensions and generator expressions are", NO_LOOPS)
            }
            "for" | "while" => not_allowed(&format!("{word} loops are"), NO_LOOPS),
            "break" | "continue" => not_allowed(&format!("{word} is"), "there are no loops; use if and else"),
            "lambda" => not_allowed("lambda is", "pass a function by its name, as in: key=len"),
            "def" => not_allowed("function definitions are", "write the statements directly, and assign to result"),
            "class" => not_allowed("class definitions are", "keep related values in a dict"),
            "with" => not_allowed("with statements are", "there are no files or locks; write the statements directly"),
            "try" | "except" | "finally" => not_allowed(
                "try statements are",
                "test first with if; legacy_num(text, 0) reads a number without failing",
            ),
            "raise" | "assert" => not_allowed(&format!("{word} is"), "test with if, and assign a message to result"),
            "return" | "yield" => not_allowed(&format!("{word} is"), "give the value with: result = ..."),
            "async" | "await" => not_allowed(&format!("{word} is"), "every call gives its value at once"),
            "del" => not_allowed("del is", "overwrite the value instead, as in: vars['name'] = None"),
            "global" | "nonlocal" => {
                not_allowed(&format!("{word} is"), "vars['name'] holds what must outlast this code")
            }
            "pass" => not_allowed("pass is", "leave the branch out, or write None in its place"),
            ":=" => not_allowed("the := operator is", "assign in a statement of its own first"),
            "..." => not_allowed("the ellipsis (...) is", "write None"),
            _ => error!(Syntax, "unexpected {}", Quoted(word)),
        }
    }

    /// Where the subscript follows a literal path, the hint is the longer path.
    fn subscript(&self) -> Error {
        let refusal = |help: String| not_allowed("subscripts other than vars[...] are", help);
        let reader = match self.before[..] {
            [.., name, _, path @ (_, Token::String, _), _] if matches!(self.text(name), "vars" | "getvar") => {
                Some((name, path))
            }
            _ => None,
        };
        let Some((name, path)) = reader.filter(|&(_, path)| self.text(path).len() < 80 && self.last_closed.is_some())
        else {
            let inside = self.after.iter().take_while(|token| token.1 != Token::CloseBracket);
            return match inside.filter(|token| token.1 == Token::Colon).count() {
                0 => refusal(
                    "unpack it (a, b = pair), use .group(0) on a match, or store it and read vars['name[0]']".into(),
                ),
                _ => not_allowed("slices are", NO_SLICES),
            };
        };
        let (open, close) = if name.1 == Token::Vars { ("vars[", ']') } else { ("getvar(", ')') };
        let inside: Vec<_> = self.after.iter().copied().take_while(|token| token.1 != Token::CloseBracket).collect();
        if inside.iter().any(|token| token.1 == Token::Colon) {
            return not_allowed("slices are", NO_SLICES);
        }
        refusal(match plain_text(self.text(path)).and_then(|path| self.longer_path(path, &inside)) {
            Some(literal) => format!("put the index in the path: {open}{literal}{close}"),
            None => "put the index in the path, as in: vars['name[0]']".into(),
        })
    }

    /// The literal for `path` with one more step, where one is sure to read what the subscript `inside` would.
    fn longer_path(&self, path: &str, inside: &[Spanned]) -> Option<String> {
        let mut path = path.to_owned();
        let mut prefix = "";
        match *inside {
            [key @ (_, Token::String, _)] => push_key(&mut path, plain_text(self.text(key))?).then_some(())?,
            [index @ (_, Token::Integer, _)] => path += &format!("[{}]", self.text(index).parse::<i64>().ok()?),
            [(_, Token::Minus, _), index @ (_, Token::Integer, _)] => {
                path += &format!("[-{}]", self.text(index).parse::<i64>().ok()?)
            }
            // `!r` quotes a text, so that its dots and digits stay one key.
            [index @ (_, Token::Name, _)] if !path.contains(['{', '}']) => {
                prefix = "f";
                path += &format!("[{{{}!r}}]", self.text(index));
            }
            _ => return None,
        }
        let quote = ['\'', '"'].into_iter().find(|&quote| !path.contains(quote) && path.len() < 160)?;
        Some(format!("{prefix}{quote}{path}{quote}"))
    }

    /// Source that is not Python at all.
    fn malformed(&self, bad: Spanned) -> Error {
        let (previous, bracket) = (self.previous(), self.brackets.last());
        let starts_branch = matches!(self.before.first(), Some((_, Token::If | Token::Elif | Token::Else, _)));
        let count = |wanted| self.before.iter().filter(|token| token.1 == wanted).count();
        let in_header = starts_branch && count(Token::Colon) == 0;
        let unexpected = || error!(Syntax, "unexpected {}", Quoted(self.text(bad)));
        match bad.1 {
            Token::Indent => error!(Syntax, "unexpected indent"),
            _ if previous.is_none() && self.previous_line_end == Some(Token::Colon) => {
                error!(Syntax, "expected an indented block after ':'")
            }
            Token::Elif | Token::Else if previous.is_none() => error!(Syntax, "this {} follows no if", self.text(bad)),
            Token::If if previous == Some(Token::Else) => unexpected().with_help("write elif"),
            Token::Assign if previous == Some(Token::Comparer(Comparison::Equal)) => {
                unexpected().with_help("compare with ==")
            }
            Token::Assign if in_header || bracket.is_some() => unexpected().with_help("compare with =="),
            Token::Bang => unexpected().with_help("write not"),
            Token::Operator(Binary::Or) if previous == Some(bad.1) => {
                error!(Syntax, "'||' is not an operator").with_help("write or")
            }
            Token::FieldEnd if previous == Some(Token::FieldStart) => {
                error!(Syntax, "this field of an f-string is empty").with_help("write {{}} for plain braces")
            }
            _ if ends_operand(previous) && count(Token::If) > count(Token::Else) + usize::from(starts_branch) => {
                error!(Syntax, "expected else").with_help("a condition is written: a if test else b")
            }
            Token::Newline if in_header && (ends_operand(previous) || previous == Some(Token::Else)) => {
                error!(Syntax, "expected ':' at the end of the line")
            }
            Token::Newline | Token::Dedent => error!(Syntax, "the line ends where a value was expected"),
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace if ends_operand(previous) => match bracket {
                Some(bracket) => {
                    error!(Syntax, "{} does not close {}", Quoted(self.text(bad)), Quoted(self.text(bracket.opener)))
                }
                None => error!(Syntax, "{} closes nothing", Quoted(self.text(bad))),
            },
            Token::Name if matches!(self.before.last(), Some(&(_, Token::Integer | Token::Float, end)) if end == bad.0) =>
            {
                error!(Syntax, "invalid number")
            }
            _ if ends_operand(previous) && ends_operand(Some(bad.1)) => {
                unexpected().with_help("an operator or a comma may be missing before it, or quotes around a text")
            }
            _ => unexpected(),
        }
    }
}

/// The value of a literal that has no prefix and no escape.
fn plain_text(literal: &str) -> Option<&str> {
    let quote = literal.chars().next().filter(|quote| matches!(quote, '\'' | '"'))?;
    literal[1..].strip_suffix(quote).filter(|text| !text.contains([quote, '\\']))
}

/// For a subscript, under plain names, on what is no variable.
pub(crate) fn refuse_subscript() -> Error {
    not_allowed(
        "subscripts on anything but a variable are",
        "unpack it (a, b = pair), or put the subscript on the variable that it came from",
    )
}

/// For a call of a name that is not on the whitelist.
pub(crate) fn refuse_call<'a>(name: &str, allowed: impl Iterator<Item = &'a str>) -> Error {
    let error = error!(NotAllowed, "calling {} is not allowed", Quoted(name));
    match name {
        "print" => error.with_help("give the output with: result = ..."),
        "format" | "repr" => error.with_help("use an f-string, as in: f'{x:.2f}' or f'{x!r}'"),
        "pow" => error.with_help("write a ** b"),
        "list" | "tuple" | "dict" => error.with_help("write a display, as in: [1, 2], (1, 2) or {'a': 1}"),
        _ => error.with_help(format!("the functions are {}", allowed.collect::<Vec<_>>().join(", "))),
    }
}

/// For an attribute that is on no row of the whitelist. `others` are those of its module, if it has one.
pub(crate) fn refuse_attribute(name: &str, others: Option<(&str, Vec<&str>)>, is_extended: bool) -> Error {
    let error = error!(NotAllowed, "the attribute {} is not allowed", Quoted(name));
    if let Some((module, others)) = others {
        if module == "re" && name.bytes().all(|byte| byte.is_ascii_uppercase()) {
            return error.with_help("start the pattern with (?i), (?m) or (?s), or pass flags=2, 8 or 16");
        }
        return error.with_help(format!("{module} has {}", others.join(", ")));
    }
    error.with_help(match name {
        "upper" => "write legacy_upper(text)",
        "lower" => "write legacy_lower(text)",
        "format" => "use an f-string, as in: f'{x:.2f}'",
        "replace" => "write re.sub(pattern, replacement, text)",
        "strip" | "lstrip" | "rstrip" => r"write re.sub(r'^\s+|\s+$', '', text)",
        "split" => "write re.findall('[^,]+', text)",
        "startswith" | "endswith" | "find" => "use re.match or re.search, or: part in text",
        "append" | "extend" => "write items += [item]",
        "sort" => "write items = sorted(items)",
        "get" => "read it by its path, as in: vars['owner.key'] if 'owner.key' in vars else 0",
        _ if is_extended => "texts have upper, lower, strip, lstrip, rstrip, split, join, replace, startswith, endswith, find, count, \
            title, capitalize, zfill and isdigit; dicts get, keys, values and items; lists append, extend, pop, index and count",
        _ => "only random, math, re, datetime, dates, times and matches have attributes; read a dict by its path: vars['a.b']",
    })
}
