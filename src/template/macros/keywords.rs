//! The `keywords` macro: substring tests on the chat history, joined by a mode or a formula.

use memchr::memmem::Finder;

use super::Arguments;
use crate::base::error::{Error, Result, error};
use crate::base::limits::SOURCE_NESTING;
use crate::base::meter::Meter;
use crate::data::{Key, Val};
use crate::runtime::Runtime;
use crate::runtime::heap::Heap;
use crate::runtime::store::Scope;
use crate::semantics::text;

/// The variable that is searched.
pub(crate) const HISTORY: &str = "chat_history_text";

pub(crate) enum Query {
    Word(Box<Finder<'static>>),
    /// The word that a macro's argument of this number prints.
    Printed(usize),
    Not(Box<Query>),
    Any(Vec<Query>),
    All(Vec<Query>),
    Odd(Vec<Query>),
    ExactlyOne(Vec<Query>),
}

/// Gives the number of the argument that will print a word, unless the word is all typed.
pub(crate) type Numbering<'n> = &'n mut dyn FnMut(Arguments) -> Option<usize>;

impl Query {
    pub fn parse(given: Arguments, number_of: Numbering, meter: &mut Meter) -> Result<Self> {
        meter.charge(given.text.len())?;
        if !given.has("::") {
            return formula(given, number_of, meter);
        }
        let mut items = given.items();
        let [mode, wanted, marker, unwanted] = [(); 4].map(|()| items.next().unwrap_or(given.slice(0..0)));
        let mut words = |list: Arguments| -> Result<Vec<_>> {
            list.items().filter(|item| !item.text.is_empty()).map(|item| word(item, number_of, meter)).collect()
        };
        let is = |name: &str| mode.text.eq_ignore_ascii_case(name);
        Ok(if is("any") || is("some") {
            Self::Any(words(wanted)?)
        } else if is("all") {
            Some(words(wanted)?).filter(|words| !words.is_empty()).map_or(Self::Any(Vec::new()), Self::All)
        } else if is("none") {
            Self::Not(Self::Any(words(wanted)?).into())
        } else if is("xor") {
            Self::ExactlyOne(words(wanted)?)
        } else if is("include") {
            let unwanted = if marker.text.eq_ignore_ascii_case("exclude") { words(unwanted)? } else { Vec::new() };
            Self::All(vec![Self::All(words(wanted)?), Self::Not(Self::Any(unwanted).into())])
        } else {
            formula(if is("expr") { wanted } else { given }, number_of, meter)?
        })
    }

    /// What the macro prints.
    #[inline(never)]
    pub fn run(&self, runtime: &mut Runtime, printed: &[Val]) -> Result<Val> {
        let history = runtime.variable(Scope::Local, Key::new(HISTORY))?;
        let history = runtime.text_or_empty(history)?;
        let holds = self.holds(runtime.heap.text(history), (&runtime.heap, printed), &mut runtime.meter)?;
        runtime.new_text(if holds { "true" } else { "false" })
    }

    fn holds(&self, history: &str, printed: (&Heap, &[Val]), meter: &mut Meter) -> Result<bool> {
        meter.charge(1)?;
        match self {
            Self::Word(finder) => text::is_found(finder, history, meter),
            Self::Printed(number) => match printed.1[*number] {
                Val::Str(word) if word.len() > 0 => {
                    meter.charge(8 + word.len())?;
                    text::is_found(&Finder::new(printed.0.text(word)), history, meter)
                }
                _ => Ok(false),
            },
            Self::Not(query) => query.holds(history, printed, meter).map(|holds| !holds),
            Self::Any(queries) | Self::All(queries) => {
                let deciding = matches!(self, Self::Any(_));
                for query in queries {
                    if query.holds(history, printed, meter)? == deciding {
                        return Ok(deciding);
                    }
                }
                Ok(!deciding)
            }
            Self::Odd(queries) | Self::ExactlyOne(queries) => {
                let count = queries.iter().try_fold(0, |count, query| {
                    Ok::<_, Error>(count + usize::from(query.holds(history, printed, meter)?))
                })?;
                Ok(if let Self::Odd(_) = self { count % 2 == 1 } else { count == 1 })
            }
        }
    }
}

fn word(word: Arguments, number_of: Numbering, meter: &mut Meter) -> Result<Query> {
    meter.allocate(size_of::<Finder>() + 4 * size_of::<Query>() + word.text.len())?;
    Ok(match number_of(word) {
        Some(number) => Query::Printed(number),
        None => Query::Word(Finder::new(word.text).into_owned().into()),
    })
}

/// The operators from the loosest, each with its spellings.
type Level = (&'static [u8], fn(Vec<Query>) -> Query);
const LEVELS: [Level; 3] = [(b"|,;", Query::Any), (b"^", Query::Odd), (b"&", Query::All)];

fn formula(text: Arguments, number_of: Numbering, meter: &mut Meter) -> Result<Query> {
    let mut parser = Parser { text, at: 0, depth: 0, number_of, meter };
    if text.stripped().text.is_empty() {
        return Ok(Query::Any(Vec::new()));
    }
    let query = parser.level(0)?;
    if parser.pending_word().text.is_empty() && parser.next_symbol() == text.text.len() {
        Ok(query)
    } else {
        Err(malformed())
    }
}

fn malformed() -> Error {
    error!(Syntax, "the keywords formula is malformed")
        .with_help("join words with & | ^ or commas, and use ! and ( ), as in: a & !(b | c)")
}

struct Parser<'p, 'a> {
    text: Arguments<'p>,
    at: usize,
    depth: usize,
    number_of: Numbering<'p>,
    meter: &'p mut Meter<'a>,
}

impl<'p> Parser<'p, '_> {
    fn next_symbol(&self) -> usize {
        self.at + self.text.syntax()[self.at..].iter().take_while(|byte| !b"!,;&|^()".contains(byte)).count()
    }

    fn pending_word(&self) -> Arguments<'p> {
        self.text.slice(self.at..self.next_symbol()).stripped()
    }

    /// Takes one of `symbols`, if nothing but blanks comes before it.
    fn eat(&mut self, symbols: &[u8]) -> bool {
        let rest = self.text.text[self.at..].trim_start_matches(text::is_space);
        self.at = self.text.text.len() - rest.len();
        let found = self.text.syntax().get(self.at).is_some_and(|byte| symbols.contains(byte));
        self.at += usize::from(found);
        found
    }

    fn level(&mut self, level: usize) -> Result<Query> {
        let Some((symbols, join)) = LEVELS.get(level) else { return self.operand() };
        let first = self.level(level + 1)?;
        if !self.eat(symbols) {
            return Ok(first);
        }
        let mut operands = Vec::with_capacity(4);
        operands.push(first);
        loop {
            operands.push(self.level(level + 1)?);
            if !self.eat(symbols) {
                return Ok(join(operands));
            }
        }
    }

    fn operand(&mut self) -> Result<Query> {
        let mut negated = false;
        while self.eat(b"!") {
            negated = !negated;
        }
        let query = if self.eat(b"(") {
            self.meter.allocate_items::<Query>(1)?;
            self.depth += 1;
            if self.depth > SOURCE_NESTING {
                return Err(crate::base::limits::source_too_deep());
            }
            let inner = self.level(0)?;
            self.depth -= 1;
            self.eat(b")").then_some(inner).ok_or_else(malformed)?
        } else {
            let text = Some(self.pending_word()).filter(|word| !word.text.is_empty()).ok_or_else(malformed)?;
            self.at = self.next_symbol();
            word(text, self.number_of, self.meter)?
        };
        Ok(if negated { Query::Not(query.into()) } else { query })
    }
}
