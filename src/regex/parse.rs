//! Python's pattern syntax.

use super::class::{CATEGORIES, Case, Class, ClassBuilder};
use super::cursor::{Cursor, GroupName};
use super::tree::{Anchor, Greediness, Names, Node, Parsed, Tree, UNBOUNDED};
use crate::base::error::{Quoted, Result, error, fail};
use crate::base::limits::SOURCE_NESTING;
use crate::base::meter::Meter;

const TEMPLATE: u32 = 1;
const IGNORE_CASE: u32 = 2;
const LOCALE: u32 = 4;
const MULTILINE: u32 = 8;
const DOT_ALL: u32 = 16;
const UNICODE: u32 = 32;
const VERBOSE: u32 = 64;
const ASCII: u32 = 256;

pub(super) fn parse(source: &str, flags: u32, meter: &mut Meter) -> Result<Parsed> {
    let mut parser = Parser {
        cursor: Cursor::new(source),
        meter,
        flags,
        classes: Vec::new(),
        widths: vec![None],
        names: Names::new(),
        groups_before_lookbehind: None,
        highest_read: 0,
        depth: 0,
        deepest: 0,
    };
    let tree = parser.choice()?;
    if parser.flags & LOCALE != 0 {
        fail!(Value, "cannot use LOCALE flag with a str pattern");
    } else if parser.flags & (ASCII | UNICODE) == ASCII | UNICODE {
        fail!(Value, "ASCII and UNICODE flags are incompatible");
    } else if parser.cursor.peek().is_some() {
        return Err(parser.cursor.error("unbalanced parenthesis"));
    } else if parser.highest_read >= parser.widths.len() {
        fail!(Pattern, "invalid group reference {}", parser.highest_read);
    }
    let Parser { classes, widths, names, highest_read, deepest, .. } = parser;
    let extent = Some((deepest, source.len()));
    Ok(Parsed { tree, classes, groups: widths.len(), names, reads_groups: highest_read > 0, extent })
}

struct Parser<'p, 'a> {
    cursor: Cursor<'p>,
    meter: &'p mut Meter<'a>,
    flags: u32,
    classes: Vec<Class>,
    /// The width of each group, once it has closed.
    widths: Vec<Option<(u64, u64)>>,
    names: Names,
    groups_before_lookbehind: Option<usize>,
    highest_read: usize,
    depth: usize,
    deepest: usize,
}

/// What an opening parenthesis starts.
enum Opening {
    Capture(usize),
    Plain,
    Atomic,
    Look {
        behind: bool,
        wanted: bool,
    },
    IfGroup(usize),
    /// A comment, global flags or a backreference, read to its end.
    Complete(Option<Tree>),
}

impl Parser<'_, '_> {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn case(&self) -> Case {
        match (self.has(IGNORE_CASE), self.has(ASCII)) {
            (false, _) => Case::Exact,
            (true, true) => Case::IgnoreAscii,
            (true, false) => Case::Ignore,
        }
    }

    fn choice(&mut self) -> Result<Tree> {
        let mut options = vec![self.sequence(self.depth == 0)?];
        while self.cursor.eat("|") {
            self.meter.charge(1)?;
            options.push(self.sequence(false)?);
        }
        Ok(if options.len() == 1 { options.remove(0) } else { Tree::new(Node::Choice(options)) })
    }

    fn sequence(&mut self, is_first: bool) -> Result<Tree> {
        let mut items = Vec::new();
        while !matches!(self.cursor.peek(), None | Some('|' | ')')) {
            self.meter.charge(1)?;
            if self.cursor.eat("(") {
                let group = self.group(is_first && items.is_empty())?;
                items.extend(group);
            } else {
                self.piece(&mut items)?;
            }
        }
        items.shrink_to_fit();
        Ok(Tree::new(Node::Sequence(items)))
    }

    /// Anything but a group. Kept apart so that the frames of the recursion stay small.
    #[inline(never)]
    fn piece(&mut self, items: &mut Vec<Tree>) -> Result<()> {
        let start = self.cursor.at();
        if let Some((min, max)) = self.bounds()? {
            let body = match items.pop() {
                None | Some(Tree { node: Node::Anchor(_), .. }) => Err("nothing to repeat"),
                Some(Tree { node: Node::Repeat { .. }, .. }) => Err("multiple repeat"),
                Some(_) if self.has(TEMPLATE) => Err("the TEMPLATE flag allows no repeat"),
                Some(_) if min > max => Err("min repeat greater than max repeat"),
                Some(body) => Ok(Box::new(body)),
            };
            let body = body.map_err(|message| self.cursor.error_at(start, message))?;
            let marked = [("?", Greediness::Lazy), ("+", Greediness::Possessive)]
                .into_iter()
                .find(|(mark, _)| self.cursor.eat(mark));
            let greediness = marked.map_or(Greediness::Greedy, |(_, greediness)| greediness);
            items.push(Tree::new(Node::Repeat { body, min, max, greediness }));
            return Ok(());
        }
        let anchor = |anchor| Tree::new(Node::Anchor(anchor));
        items.push(match self.cursor.next().unwrap_or_default() {
            ' ' | '\t'..='\r' if self.has(VERBOSE) => return Ok(()),
            '#' if self.has(VERBOSE) => return self.cursor.until('\n').map(drop),
            '^' => anchor(if self.has(MULTILINE) { Anchor::LineStart } else { Anchor::Start }),
            '$' => anchor(if self.has(MULTILINE) { Anchor::LineEnd } else { Anchor::EndOrLastNewline }),
            '.' => {
                let mut class = ClassBuilder::default();
                class.negated = true;
                if !self.has(DOT_ALL) {
                    class.range('\n'.into(), '\n'.into());
                }
                self.add_class(class, Case::Exact)?
            }
            '[' => self.class(start)?,
            '\\' => self.escape()?,
            c => self.literal(c.into())?,
        });
        Ok(())
    }

    /// Takes a repeat's bounds. A `{` that does not start well-formed ones is a literal.
    fn bounds(&mut self) -> Result<Option<(u32, u32)>> {
        let before = self.cursor.rest;
        match self.cursor.next() {
            Some('?') => return Ok(Some((0, 1))),
            Some('*') => return Ok(Some((0, UNBOUNDED))),
            Some('+') => return Ok(Some((1, UNBOUNDED))),
            Some('{') if self.cursor.peek() != Some('}') => {
                let low = self.cursor.digits(10, usize::MAX);
                let high = if self.cursor.eat(",") { self.cursor.digits(10, usize::MAX) } else { low };
                let bound = |digits: &str, default| match digits.parse() {
                    _ if digits.is_empty() => Ok(default),
                    Ok(bound) if bound < UNBOUNDED => Ok(bound),
                    _ => Err(error!(Overflow, "the repetition number is too large")),
                };
                if self.cursor.eat("}") {
                    return Ok(Some((bound(low, 0)?, bound(high, UNBOUNDED)?)));
                }
            }
            _ => {}
        }
        self.cursor.rest = before;
        Ok(None)
    }

    fn add_class(&mut self, class: ClassBuilder, case: Case) -> Result<Tree> {
        self.classes.push(class.build(case, self.meter)?);
        Ok(Tree::new(Node::Class(self.classes.len() as u32 - 1)))
    }

    fn literal(&mut self, code: u32) -> Result<Tree> {
        let is_cased = |c: char| !c.to_lowercase().eq([c]) || !c.to_uppercase().eq([c]);
        if let Some(c) = char::from_u32(code).filter(|&c| self.case() == Case::Exact || !is_cased(c)) {
            return Ok(Tree::new(Node::Char(c)));
        }
        let mut class = ClassBuilder::default();
        class.range(code, code);
        self.add_class(class, self.case())
    }

    /// After a backslash: adds the category that comes next, if one does.
    fn category(&mut self, class: &mut ClassBuilder) -> bool {
        let Some(index) = CATEGORIES.iter().position(|&letter| self.cursor.peek() == Some(letter)) else {
            return false;
        };
        self.cursor.next();
        class.category(index, self.has(ASCII));
        true
    }

    fn escape(&mut self) -> Result<Tree> {
        let boundary = |wanted| Anchor::Boundary { ascii: self.flags & ASCII != 0, wanted };
        let anchors = [("A", Anchor::Start), ("Z", Anchor::End), ("b", boundary(true)), ("B", boundary(false))];
        let mut class = ClassBuilder::default();
        if let Some((_, anchor)) = anchors.into_iter().find(|(letter, _)| self.cursor.eat(letter)) {
            Ok(Tree::new(Node::Anchor(anchor)))
        } else if self.category(&mut class) {
            self.add_class(class, Case::Exact)
        } else if let Some(group) = self.cursor.group_number() {
            self.backreference(group)
        } else {
            let code = self.cursor.character_escape()?;
            self.literal(code)
        }
    }

    fn class(&mut self, start: usize) -> Result<Tree> {
        let mut class = ClassBuilder::default();
        class.negated = self.cursor.eat("^");
        loop {
            self.meter.charge(1)?;
            let at = self.cursor.at();
            let low = self.class_member(&mut class, start)?;
            if !self.cursor.rest.starts_with("-]") && self.cursor.eat("-") {
                match (low, self.class_member(&mut class, start)?) {
                    (Some(low), Some(high)) if low <= high => class.range(low, high),
                    _ => return Err(self.cursor.error_at(at, "bad character range")),
                }
            } else if let Some(code) = low {
                class.range(code, code);
            }
            if self.cursor.eat("]") {
                return self.add_class(class, self.case());
            }
        }
    }

    /// A character's code, or `None` for a category, which it adds.
    fn class_member(&mut self, class: &mut ClassBuilder, start: usize) -> Result<Option<u32>> {
        match self.cursor.next() {
            None => Err(self.cursor.error_at(start, "unterminated character set")),
            Some('\\') if self.category(class) => Ok(None),
            Some('\\') => self.cursor.character_escape().map(Some),
            Some(c) => Ok(Some(c.into())),
        }
    }

    fn read_group(&mut self, group: usize) -> Result<()> {
        if self.groups_before_lookbehind.is_some_and(|before| group >= before || self.widths[group].is_none()) {
            return Err(self.cursor.error("a lookbehind cannot refer to an open group, or to one of its own"));
        }
        self.highest_read = self.highest_read.max(group);
        Ok(())
    }

    fn backreference(&mut self, group: usize) -> Result<Tree> {
        let width = match self.widths.get(group) {
            None => return Err(self.cursor.error(format_args!("invalid group reference {group}"))),
            Some(None) => return Err(self.cursor.error("cannot refer to an open group")),
            Some(&Some(width)) => width,
        };
        self.read_group(group)?;
        Ok(Tree { width, ..Tree::new(Node::Backreference(group as u32, self.case())) })
    }

    fn number_of(&self, name: &str) -> Result<usize> {
        let unknown = || self.cursor.error(format_args!("unknown group name {}", Quoted(name)));
        self.names.get(name).copied().ok_or_else(unknown)
    }

    fn group(&mut self, at_start: bool) -> Result<Option<Tree>> {
        let (start, outer) = (self.cursor.at() - 1, (self.flags, self.groups_before_lookbehind));
        let opening = self.opening(at_start)?;
        if let Opening::Complete(tree) = opening {
            return Ok(tree);
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > SOURCE_NESTING {
            fail!(Limit, "the pattern is nested more than {SOURCE_NESTING} deep, which is a fixed limit");
        }
        let body = self.choice()?;
        self.depth -= 1;
        (self.flags, self.groups_before_lookbehind) = outer;
        self.close(opening, body, start).map(Some)
    }

    #[inline(never)]
    fn close(&mut self, opening: Opening, body: Tree, start: usize) -> Result<Tree> {
        if !self.cursor.eat(")") {
            return Err(self.cursor.error_at(start, "missing ), unterminated subpattern"));
        }
        Ok(Tree::new(match opening {
            Opening::Capture(group) => {
                self.widths[group] = Some(body.width);
                Node::Capture(group as u32, body.into())
            }
            Opening::Atomic => Node::Atomic(body.into()),
            Opening::Look { behind: false, wanted } => Node::Look { body: body.into(), behind: 0, wanted },
            Opening::Look { behind: true, wanted } => match u32::try_from(body.width.0) {
                Ok(behind) if body.width.0 == body.width.1 => Node::Look { body: body.into(), behind, wanted },
                _ => return Err(self.cursor.error_at(start, "look-behind requires fixed-width pattern")),
            },
            Opening::IfGroup(group) => {
                let branches = match body.node {
                    Node::Choice(branches) => branches,
                    _ => vec![body, Tree::new(Node::Sequence(Vec::new()))],
                };
                let too_many = |_| self.cursor.error_at(start, "conditional backref with more than two branches");
                Node::IfGroup(group as u32, branches.try_into().map_err(too_many)?)
            }
            Opening::Plain | Opening::Complete(_) => return Ok(body),
        }))
    }

    #[inline(never)]
    fn opening(&mut self, at_start: bool) -> Result<Opening> {
        let cursor = &mut self.cursor;
        Ok(if !cursor.eat("?") {
            self.widths.push(None);
            Opening::Capture(self.widths.len() - 1)
        } else if cursor.eat("P<") {
            let name = cursor.name('>')?;
            if self.names.insert(name.into(), self.widths.len()).is_some() {
                return Err(cursor.error(format_args!("redefinition of group name {}", Quoted(name))));
            }
            self.widths.push(None);
            Opening::Capture(self.widths.len() - 1)
        } else if cursor.eat("P=") {
            let name = cursor.name(')')?;
            Opening::Complete(Some(self.backreference(self.number_of(name)?)?))
        } else if cursor.eat("#") {
            cursor.until(')')?.ok_or_else(|| cursor.error("missing ), unterminated comment"))?;
            Opening::Complete(None)
        } else if cursor.eat("(") {
            let group = match cursor.group(')')? {
                GroupName::Number(0) => return Err(cursor.error("bad group number")),
                GroupName::Number(group) => group,
                GroupName::Name(name) => self.number_of(name)?,
            };
            self.read_group(group)?;
            Opening::IfGroup(group)
        } else if cursor.eat(":") {
            Opening::Plain
        } else if cursor.eat(">") {
            Opening::Atomic
        } else if let Some(look) = ["=", "!", "<=", "<!"].into_iter().find(|look| cursor.eat(look)) {
            if look.starts_with('<') {
                self.groups_before_lookbehind.get_or_insert(self.widths.len());
            }
            Opening::Look { behind: look.starts_with('<'), wanted: look.ends_with('=') }
        } else {
            self.inline_flags(at_start)?
        })
    }

    fn flag_letters(&mut self) -> u32 {
        const LETTERS: [(&str, u32); 7] = [
            ("i", IGNORE_CASE),
            ("m", MULTILINE),
            ("s", DOT_ALL),
            ("x", VERBOSE),
            ("a", ASCII),
            ("u", UNICODE),
            ("t", TEMPLATE),
        ];
        std::iter::from_fn(|| LETTERS.iter().find(|(letter, _)| self.cursor.eat(letter)))
            .fold(0, |all, (_, flag)| all | flag)
    }

    fn inline_flags(&mut self, at_start: bool) -> Result<Opening> {
        const ALPHABET: u32 = ASCII | UNICODE;
        let on = self.flag_letters();
        let off = self.cursor.eat("-").then(|| self.flag_letters());
        let problem = match (self.cursor.next(), off.unwrap_or(0)) {
            (Some('<'), 0) if on == 0 => "unknown extension ?<; a named group is written (?P<name>...)",
            _ if on == 0 && off.is_none() => "unknown extension",
            _ if on & ALPHABET == ALPHABET => "bad inline flags: flags 'a' and 'u' are incompatible",
            (Some(')'), _) if off.is_none() && at_start => {
                self.flags |= on;
                return Ok(Opening::Complete(None));
            }
            (Some(')'), _) if off.is_none() => "global flags not at the start of the expression",
            (Some(':'), cleared)
                if off != Some(0) && cleared & (on | ALPHABET) == 0 && (on | cleared) & TEMPLATE == 0 =>
            {
                self.flags = self.flags & !(cleared | if on & ALPHABET == 0 { 0 } else { ALPHABET }) | on;
                return Ok(Opening::Plain);
            }
            _ => "bad inline flags",
        };
        Err(self.cursor.error(problem))
    }
}
