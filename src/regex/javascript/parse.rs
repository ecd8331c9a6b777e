//! JavaScript's pattern syntax: the strict one with the flag `u`, and without it the lenient one of browsers.

use super::Flags;
use super::set::{LINE_BREAKS, Set};
use crate::base::error::{Quoted, Result, fail};
use crate::base::limits::SOURCE_NESTING;
use crate::base::meter::Meter;
use crate::regex::alphabet::Alphabet;
use crate::regex::class::Class;
use crate::regex::cursor::Cursor;
use crate::regex::tree::{Anchor, Greediness, Names, Node, Parsed, Tree, UNBOUNDED};

pub(in crate::regex) fn parse(source: &str, flags: Flags, meter: &mut Meter) -> Result<Parsed> {
    meter.charge_scan(source.len())?;
    let (groups, names) = count_groups(source)?;
    let mut parser = Parser {
        cursor: Cursor::new(source),
        meter,
        flags,
        classes: Vec::new(),
        groups,
        names,
        opened: 0,
        second_half: None,
        reads_groups: false,
        depth: 0,
    };
    let tree = parser.choice()?;
    if parser.cursor.peek().is_some() {
        return Err(parser.cursor.error("unmatched ')'"));
    }
    let Parser { classes, names, reads_groups, .. } = parser;
    Ok(Parsed { tree, classes, groups: groups + 1, names, reads_groups, extent: None })
}

/// What `\1` and `\k` mean depends on the groups of the whole pattern, so those are found first.
fn count_groups(source: &str) -> Result<(usize, Names)> {
    let (mut cursor, mut count, mut names, mut is_in_class) = (Cursor::new(source), 0, Names::new(), false);
    while let Some(c) = cursor.next() {
        match c {
            '\\' => _ = cursor.next(),
            '[' | ']' => is_in_class = c == '[',
            '(' if is_in_class || cursor.eat("?<=") || cursor.eat("?<!") => {}
            '(' if cursor.eat("?<") => {
                count += 1;
                let name = group_name(&mut cursor)?;
                if names.insert(name.into(), count).is_some() {
                    return Err(cursor.error(format_args!("two groups are named {}", Quoted(name))));
                }
            }
            '(' if cursor.peek() != Some('?') => count += 1,
            _ => {}
        }
    }
    Ok((count, names))
}

/// Takes a name, and the `>` after it.
pub(super) fn group_name<'c>(cursor: &mut Cursor<'c>) -> Result<&'c str> {
    let is_first = |c| c == '$' || c == '_' || unicode_ident::is_xid_start(c);
    let is_later = |c| c == '$' || unicode_ident::is_xid_continue(c);
    match cursor.until('>')? {
        Some(name) if name.starts_with(is_first) && name.chars().all(is_later) => Ok(name),
        _ => Err(cursor.error("bad name of a group")),
    }
}

pub(super) struct Parser<'p, 'a> {
    pub cursor: Cursor<'p>,
    pub meter: &'p mut Meter<'a>,
    pub flags: Flags,
    classes: Vec<Class>,
    /// The groups of the whole pattern, and how many of them have opened.
    pub groups: usize,
    pub names: Names,
    opened: u32,
    /// The low surrogate of a character whose high one has just been taken.
    pub second_half: Option<u32>,
    pub reads_groups: bool,
    depth: usize,
}

enum Opening {
    Capture(u32),
    Plain,
    Ahead { wanted: bool },
    Behind { wanted: bool },
}

impl Parser<'_, '_> {
    fn choice(&mut self) -> Result<Tree> {
        let mut options = vec![self.sequence()?];
        while self.cursor.eat("|") {
            self.meter.charge(1)?;
            options.push(self.sequence()?);
        }
        Ok(if options.len() == 1 { options.remove(0) } else { Tree::new(Node::Choice(options)) })
    }

    fn sequence(&mut self) -> Result<Tree> {
        let (mut items, mut can_repeat) = (Vec::new(), false);
        while !matches!(self.cursor.peek(), None | Some('|' | ')')) {
            self.meter.charge(1)?;
            can_repeat =
                if self.cursor.eat("(") { self.group(&mut items)? } else { self.piece(&mut items, can_repeat)? };
        }
        Ok(Tree::new(Node::Sequence(items)))
    }

    /// Adds a group, and says whether it can be repeated.
    fn group(&mut self, items: &mut Vec<Tree>) -> Result<bool> {
        let opening = self.opening()?;
        self.depth += 1;
        let body = self.choice()?;
        self.depth -= 1;
        self.close(opening, body, items)
    }

    #[inline(never)]
    fn opening(&mut self) -> Result<Opening> {
        if self.depth == SOURCE_NESTING {
            fail!(Limit, "the pattern is nested more than {SOURCE_NESTING} deep, which is a fixed limit");
        }
        let cursor = &mut self.cursor;
        if cursor.eat("?:") {
            return Ok(Opening::Plain);
        }
        if let Some(look) = ["?=", "?!", "?<=", "?<!"].into_iter().find(|look| cursor.eat(look)) {
            let wanted = look.ends_with('=');
            return Ok(if look.contains('<') { Opening::Behind { wanted } } else { Opening::Ahead { wanted } });
        }
        if cursor.eat("?<") {
            group_name(cursor)?;
        } else if cursor.peek() == Some('?') {
            return Err(cursor.error("JavaScript has no such group"));
        }
        self.opened += 1;
        Ok(Opening::Capture(self.opened))
    }

    #[inline(never)]
    fn close(&mut self, opening: Opening, body: Tree, items: &mut Vec<Tree>) -> Result<bool> {
        if !self.cursor.eat(")") {
            return Err(self.cursor.error("a group is never closed"));
        }
        let (tree, can_repeat) = match opening {
            Opening::Plain => (body, true),
            Opening::Capture(group) => (Tree::new(Node::Capture(group, body.into())), true),
            Opening::Ahead { wanted } => {
                (Tree::new(Node::Look { body: body.into(), behind: 0, wanted }), !self.flags.is_unicode)
            }
            Opening::Behind { wanted } => (Tree::new(Node::LookBack { body: body.into(), wanted }), false),
        };
        items.push(tree);
        Ok(can_repeat)
    }

    /// Adds anything but a group, and says whether it can be repeated.
    #[inline(never)]
    fn piece(&mut self, items: &mut Vec<Tree>, can_repeat: bool) -> Result<bool> {
        let start = self.cursor.at();
        if let Some((min, max)) = self.bounds() {
            let Some(body) = items.pop().filter(|_| can_repeat && min <= max) else {
                let problem = if min <= max { "nothing to repeat" } else { "the counts are out of order" };
                return Err(self.cursor.error_at(start, problem));
            };
            let greediness = if self.cursor.eat("?") { Greediness::Lazy } else { Greediness::Greedy };
            items.push(Tree::new(Node::Repeat { body: body.into(), min, max, greediness }));
            return Ok(false);
        }
        if let Some(anchor) = self.anchor() {
            items.push(Tree::new(Node::Anchor(anchor)));
            return Ok(false);
        }
        let tree = match self.cursor.next().unwrap_or_default() {
            '.' => {
                let mut set = Set::default();
                set.add_category(if self.flags.dot_is_all { &[] } else { LINE_BREAKS }, true);
                self.add_class(set)?
            }
            '[' => self.class()?,
            '\\' if let Some(tree) = self.backreference()? => tree,
            '\\' => {
                let mut set = Set::default();
                match self.escape(&mut set, false)? {
                    Some(code) => self.literal(code, items)?,
                    None => self.add_class(set)?,
                }
            }
            '{' | '}' | ']' if self.flags.is_unicode => return Err(self.cursor.error_at(start, "a lone bracket")),
            c => self.literal(c.into(), items)?,
        };
        items.push(tree);
        Ok(true)
    }

    fn anchor(&mut self) -> Option<Anchor> {
        let (start, end) = match self.flags.is_multiline {
            true => (Anchor::AfterAnyBreak, Anchor::BeforeAnyBreak),
            false => (Anchor::Start, Anchor::End),
        };
        let boundary = |wanted| Anchor::AsciiBoundary { wanted };
        let anchors = [("^", start), ("$", end), ("\\b", boundary(true)), ("\\B", boundary(false))];
        anchors.into_iter().find(|(spelling, _)| self.cursor.eat(spelling)).map(|(_, anchor)| anchor)
    }

    /// Takes a repeat's bounds, if well-formed ones come next.
    fn bounds(&mut self) -> Option<(u32, u32)> {
        let before = self.cursor.rest;
        let count = |digits: &str| digits.parse().unwrap_or(UNBOUNDED);
        match self.cursor.next() {
            Some('?') => return Some((0, 1)),
            Some('*') => return Some((0, UNBOUNDED)),
            Some('+') => return Some((1, UNBOUNDED)),
            Some('{') => {
                let low = self.cursor.digits(10, usize::MAX);
                let high = if self.cursor.eat(",") { self.cursor.digits(10, usize::MAX) } else { low };
                if !low.is_empty() && self.cursor.eat("}") {
                    return Some((count(low), count(high)));
                }
            }
            _ => {}
        }
        self.cursor.rest = before;
        None
    }

    pub fn add_class(&mut self, set: Set) -> Result<Tree> {
        self.classes.push(set.build(self.flags, self.meter)?);
        Ok(Tree::new(Node::Class(self.classes.len() as u32 - 1)))
    }

    /// Without the flag `u`, a repeat after a character of two units repeats only the second. So the first then goes
    /// to `items` by itself.
    fn literal(&mut self, code: u32, items: &mut Vec<Tree>) -> Result<Tree> {
        let first = self.first_unit(code);
        if let Some(second) = self.second_half.take() {
            if !self.cursor.rest.starts_with(['?', '*', '+', '{'])
                && let Some(c) = char::from_u32(code)
            {
                return Ok(Tree::new(Node::Char(c)));
            }
            items.push(self.one_code(first)?);
            return self.one_code(second);
        }
        self.one_code(code)
    }

    fn one_code(&mut self, code: u32) -> Result<Tree> {
        let is_cased = |c: char| !c.to_lowercase().eq([c]) || !c.to_uppercase().eq([c]);
        if let Some(c) = char::from_u32(code).filter(|&c| !self.flags.ignores_case || !is_cased(c)) {
            return Ok(Tree::new(Node::Char(c)));
        }
        let mut set = Set::default();
        set.add(code, code);
        self.add_class(set)
    }

    /// The code itself, or its high surrogate if the pattern reads it as two.
    pub fn first_unit(&mut self, code: u32) -> u32 {
        match code.checked_sub(0x1_0000) {
            Some(above) if self.flags.alphabet() == Alphabet::Units => {
                self.second_half = Some(0xdc00 + above % 0x400);
                0xd800 + above / 0x400
            }
            _ => code,
        }
    }

    fn class(&mut self) -> Result<Tree> {
        let mut set = Set::default();
        set.is_negated = self.cursor.eat("^");
        while self.second_half.is_some() || !self.cursor.eat("]") {
            self.meter.charge(1)?;
            let (start, low) = (self.cursor.at(), self.class_member(&mut set)?);
            if self.second_half.is_some() || self.cursor.rest.starts_with("-]") || !self.cursor.eat("-") {
                low.into_iter().for_each(|code| set.add(code, code));
                continue;
            }
            match (low, self.class_member(&mut set)?) {
                (Some(low), Some(high)) if low <= high => set.add(low, high),
                // Beside a category, the hyphen stands for itself.
                (low, high) if !self.flags.is_unicode && low.and(high).is_none() => {
                    [low, Some('-'.into()), high].into_iter().flatten().for_each(|code| set.add(code, code));
                }
                _ => return Err(self.cursor.error_at(start, "bad character range")),
            }
        }
        self.add_class(set)
    }

    /// A code, or `None` for a category, which it adds.
    fn class_member(&mut self, set: &mut Set) -> Result<Option<u32>> {
        if let Some(second) = self.second_half.take() {
            return Ok(Some(second));
        }
        let code = match self.cursor.next() {
            None => return Err(self.cursor.error("a '[' is never closed")),
            Some('\\') => self.escape(set, true)?,
            Some(c) => Some(c.into()),
        };
        Ok(code.map(|code| self.first_unit(code)))
    }
}
