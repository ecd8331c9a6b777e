//! What one tag says, as far as can be told from its start.

use super::code_end::code_length;
use super::tags::{Kind, Macro};
use crate::base::error::{Error, Quoted, Result, Span, error};
use crate::base::meter::Meter;
use crate::semantics::spelling;
use crate::semantics::text::{is_identifier, is_space, strip};
use crate::template::macros::table::{self, Action, Row};
use crate::template::observation::Fault;
use crate::template::{HostMacros, python};

pub(super) enum Head {
    /// A tag with no others inside, and where it ends.
    Whole(Kind, usize),
    /// A macro whose arguments run from the start of their span to the `}}` that is its own.
    Open(Macro),
    Comment,
    /// `{{#raw}}`, and where it ends.
    Raw(usize),
    /// A mistake, and where to read on.
    Faulty(Fault, Error, usize),
}

pub(super) struct Reader<'r> {
    pub source: &'r str,
    pub hosts: &'r HostMacros,
}

/// What is written in other template languages, and how it is written here.
const FOREIGN: [(&str, &str); 8] = [
    ("if", "write {{#if test}}"),
    ("elif", "write {{#elif test}}"),
    ("elseif", "write {{#elif test}}"),
    ("else", "write {{else}}, or {{#elif test}}"),
    ("unless", "write {{#if not test}}"),
    ("for", EACH_HELP),
    ("each", EACH_HELP),
    ("raw", "write {{#raw}}text{{/raw}}"),
];
const EACH_HELP: &str = "write {{#each item in items}}";
pub(super) const BLOCKS_HELP: &str =
    "the blocks are {{#if test}}, {{#each item in items}} and {{#raw}}, and end with {{/if}}, {{/each}} and {{/raw}}";
pub(super) const RAW_HELP: &str = "to print it as it stands, put it between {{#raw}} and {{/raw}}";

/// How to write what starts with this word in Jinja or Handlebars.
pub(super) fn foreign_help(word: &str) -> Option<&'static str> {
    FOREIGN.iter().find(|(foreign, _)| *foreign == word).map(|&(_, help)| help)
}

pub(super) fn first_word(text: &str) -> &str {
    &text[..text.bytes().take(32).take_while(u8::is_ascii_alphabetic).count()]
}

impl Reader<'_> {
    fn text(&self, span: Span) -> &str {
        &self.source[span.range()]
    }

    fn stripped(&self, start: usize, end: usize) -> Span {
        let kept = strip(self.source, start..end);
        Span::new(kept.start, kept.end)
    }

    /// Reads the tag whose `{{` is at `opener`.
    #[inline]
    pub fn head(&self, opener: usize, meter: &mut Meter) -> Result<Head> {
        let mut rest = &self.source[opener + 2..];
        if !rest.as_bytes().first().is_some_and(u8::is_ascii_graphic) {
            rest = rest.trim_start_matches(is_space);
        }
        let start = self.source.len() - rest.len();
        if rest.starts_with("//") {
            return meter.charge_scan(start - opener).map(|()| Head::Comment);
        }
        // A name is short, so a loop finds its end sooner than a vector search could start.
        let end = start + rest.bytes().take_while(|byte| !matches!(byte, b':' | b'{' | b'}')).count();
        meter.charge(4 + (end - opener) / 4)?;
        let name = self.stripped(start, end);
        let after = &self.source.as_bytes()[end..];
        if after.starts_with(b"}}")
            && let Some(kind) = self.without_arguments(name)
        {
            return Ok(Head::Whole(kind, end + 2));
        }
        if after.starts_with(b":")
            && let Some(row) = table::look_up(self.text(name), self.hosts)
            && table::argument_in_name(self.text(name)).is_none()
        {
            let first = end + 1 + usize::from(after.starts_with(b"::"));
            return match row.action {
                Action::Python => self.code(opener, first, meter, |code, end| Head::Whole(Kind::Snippet(code), end)),
                _ => Ok(self.with_arguments(row, name, first)),
            };
        }
        if let Some((row, arguments)) = table::spaced(rest) {
            let first = self.source.len() - arguments.len();
            let name = Span::new(start, start + "getvar".len());
            return Ok(self.with_arguments(row, name, first));
        }
        self.other(opener, name, after.starts_with(b":"), meter)
    }

    /// A macro whose arguments start at `first`. If they are short and hold no brace, it is read to its end here.
    #[inline]
    fn with_arguments(&self, row: Row, name: Span, first: usize) -> Head {
        const SHORT: usize = 48;
        let rest = &self.source.as_bytes()[first..];
        let length = rest.iter().take(SHORT).take_while(|byte| !matches!(byte, b'{' | b'}')).count();
        let is_whole = rest[length..].starts_with(b"}}");
        let end = if is_whole { self.stripped(first, first + length).end as usize } else { first };
        let call = Macro { row, name, arguments: Span::new(first, end), inner_count: 0 };
        if is_whole { Head::Whole(Kind::Macro(call), first + length + 2) } else { Head::Open(call) }
    }

    /// A name, a path, or a macro whose name says all.
    #[inline]
    fn without_arguments(&self, span: Span) -> Option<Kind> {
        let name = self.text(span);
        match name {
            "else" => return Some(Kind::Else),
            "True" | "False" | "None" => return None,
            _ => {}
        }
        let row = table::look_up(name, self.hosts).filter(|row| !row.needs_arguments());
        if is_identifier(name) {
            return Some(Kind::Name(span, row));
        }
        if let Some(row) = row {
            let argument = table::argument_in_name(name).unwrap_or_default();
            let arguments = span.skip(name.len() - argument.len());
            return Some(Kind::Macro(Macro { row, name: span, arguments, inner_count: 0 }));
        }
        let is_step = |step: &str| step.is_ascii() && is_identifier(step) && !step.starts_with("__");
        let mut steps = name.split('.');
        let starts_at_variable = steps.next().is_some_and(|first| is_step(first) && !is_reserved(first));
        (starts_at_variable && steps.all(is_step)).then_some(Kind::Path(span))
    }

    /// A block's tag, an expression, or a macro that is unknown. `name` is all before the first colon or brace.
    #[inline(never)]
    fn other(&self, opener: usize, name: Span, has_colon: bool, meter: &mut Meter) -> Result<Head> {
        let typed = self.text(name);
        let start = name.start as usize;
        if let Some(block) = typed.strip_prefix(['#', '/']) {
            let word = first_word(block.trim_start_matches(is_space));
            let after_word = name.end as usize - block.trim_start_matches(is_space).len() + word.len();
            let is_closer = typed.starts_with('/');
            return self.code(opener, after_word, meter, |rest, end| self.block(word, is_closer, rest, end));
        }
        if has_colon && is_identifier(typed) {
            let end = self.first_closer(start, meter)?.map_or(self.source.len(), |closer| closer + 2);
            return Ok(Head::Faulty(Fault::UnknownMacro, self.unknown_macro(typed, meter)?, end));
        }
        self.code(opener, start, meter, |code, end| {
            let word = first_word(self.text(code));
            match foreign_help(word).filter(|_| self.text(code)[word.len()..].starts_with(is_space)) {
                Some(help) if is_reserved(word) => {
                    let error = error!(Syntax, "an expression cannot start with {}", Quoted(word));
                    Head::Faulty(Fault::OtherLanguage, error.with_help(help), end)
                }
                _ => Head::Whole(Kind::Expression(code), end),
            }
        })
    }

    fn unknown_macro(&self, name: &str, meter: &mut Meter) -> Result<Error> {
        let known = table::names().map(|name| -> &str { name }).chain(self.hosts.names());
        let help = match spelling::meant(name, known, meter)? {
            Some(meant) => format!("did you mean {}?", Quoted(meant)),
            None => format!("a value is formatted with an f-string, as in {{{{f'{{x:.2f}}'}}}}; or, {RAW_HELP}"),
        };
        Ok(error!(Syntax, "{} is no macro", Quoted(name)).with_help(help))
    }

    /// `rest` is all that follows the block's word.
    fn block(&self, word: &str, is_closer: bool, rest: Span, end: usize) -> Head {
        let rest = self.stripped(rest.start as usize, rest.end as usize);
        let goes_on_as_name = self.source[..rest.start as usize].ends_with(|c: char| c.is_ascii_alphabetic())
            && self.text(rest).starts_with(|c: char| c == '_' || c.is_alphanumeric());
        let faulty = |fault, error: Error, help: &'static str| Head::Faulty(fault, error.with_help(help), end);
        let unknown = || error!(Syntax, "there is no such block");
        let is_lower = word.bytes().all(|byte| byte.is_ascii_lowercase());
        let word = if is_lower { word } else { &word.to_ascii_lowercase() };
        let kind = match (word, is_closer, rest.len() == 0) {
            _ if goes_on_as_name => return faulty(Fault::UnknownMacro, unknown(), BLOCKS_HELP),
            ("if", false, _) => Kind::If(rest),
            ("elif", false, _) => Kind::Elif(rest),
            ("each", false, _) => match self.item_and_items(rest) {
                Some((item, items)) => Kind::Each(item, items),
                None => {
                    let error = error!(Syntax, "each needs one name for its item, then 'in', and then the items");
                    return faulty(Fault::BadArgument, error, EACH_HELP);
                }
            },
            ("raw", false, true) => return Head::Raw(end),
            ("if", true, true) => Kind::EndIf,
            ("each", true, true) => Kind::EndEach,
            (_, true, _) => return faulty(Fault::StrayCloser, error!(Syntax, "this closes no block"), BLOCKS_HELP),
            (word, ..) => return faulty(Fault::UnknownMacro, unknown(), foreign_help(word).unwrap_or(BLOCKS_HELP)),
        };
        Head::Whole(kind, end)
    }

    fn item_and_items(&self, span: Span) -> Option<(Span, Span)> {
        let (item, rest) = self.text(span).split_once(is_space)?;
        let items = rest.trim_start_matches(is_space).strip_prefix("in")?;
        let is_apart = items.starts_with(|c: char| c != '_' && !c.is_alphanumeric());
        let is_usable = is_identifier(item) && !matches!(item, "else" | "True" | "False" | "None" | "vars");
        (is_usable && is_apart).then(|| (span.first(item.len()), span.skip(span.len() - items.len())))
    }

    /// Finds the end of the code that starts at `start`, and gives `head` the code and the end of the tag.
    fn code(&self, opener: usize, start: usize, meter: &mut Meter, head: impl Fn(Span, usize) -> Head) -> Result<Head> {
        // Code that is longer is refused by its length.
        let reach = self.source.len().min(start.saturating_add(meter.limits.source_bytes).saturating_add(2));
        let found = code_length(&self.source.as_bytes()[start..reach]);
        meter.charge_scan(found.unwrap_or_else(|looked_at| looked_at))?;
        // Where a string or a bracket is left open, the compiler words that best from what is before the first `}}`.
        let closer = match found {
            Ok(length) => Some(start + length),
            Err(_) => self.first_closer(start, meter)?,
        };
        let Some(closer) = closer else { return Ok(Head::Faulty(Fault::UnclosedMacro, unclosed(), opener + 2)) };
        let code = &self.source[start..closer];
        let holds_opener = code.as_bytes().contains(&b'{') && code.contains("{{");
        Ok(match (holds_opener, found) {
            (false, _) => head(Span::new(start, start + code.trim_end_matches(is_space).len()), closer + 2),
            (true, Ok(_)) => Head::Faulty(Fault::Code, python::macro_in_code(), closer + 2),
            (true, Err(_)) => Head::Faulty(Fault::UnclosedMacro, unclosed(), opener + 2),
        })
    }

    fn first_closer(&self, start: usize, meter: &mut Meter) -> Result<Option<usize>> {
        let gap = memchr::memmem::find(&self.source.as_bytes()[start..], b"}}");
        meter.charge_scan(gap.unwrap_or(self.source.len() - start))?;
        Ok(gap.map(|gap| start + gap))
    }
}

pub(super) fn unclosed() -> Error {
    error!(Syntax, "this '{{{{' is never closed").with_help(format!("end it with '}}}}'; or, {RAW_HELP}"))
}

/// The words that cannot simply be looked up at the start of a path: Python's own, and the names of modules.
fn is_reserved(word: &str) -> bool {
    matches!(word, "if" | "elif" | "else" | "for" | "vars" | "True" | "False" | "None")
        || crate::data::Module::ALL.iter().any(|module| module.name() == word)
}
