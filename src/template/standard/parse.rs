//! From a template to its tags, with every block and macro paired with its end.

use smallvec::SmallVec;

use super::head::{self, Head, RAW_HELP, Reader};
use super::tags::{Kind, Tag, Tags};
use crate::base::error::{Error, Quoted, Result, Span, error};
use crate::base::limits::{SOURCE_NESTING, source_too_deep};
use crate::base::meter::Meter;
use crate::semantics::text::{is_space, prefix};
use crate::template::HostMacros;
use crate::template::observation::Fault;

/// Is told of each mistake. The parser goes on after it, unless this fails.
pub(super) type Report<'r> = &'r mut dyn FnMut(Fault, Error, &mut Meter) -> Result<()>;

/// The words that start a statement in Jinja, with or without `end` before them.
const STATEMENTS: [&str; 19] = [
    "if",
    "elif",
    "else",
    "for",
    "set",
    "macro",
    "call",
    "filter",
    "include",
    "import",
    "from",
    "extends",
    "block",
    "raw",
    "with",
    "do",
    "autoescape",
    "generation",
    "trans",
];

/// A block that has not been closed yet.
struct Block {
    tag: usize,
    has_else: bool,
}

/// A macro or a comment that has not been closed yet.
struct Braces {
    /// `None` for a `{{` inside a comment.
    tag: Option<usize>,
    /// How many single braces are open inside it, so that the `}}` of some JSON does not close it.
    singles: usize,
    /// How many blocks were open before it.
    outer_blocks: usize,
    is_comment: bool,
}

struct Parser<'p, 'm> {
    reader: Reader<'p>,
    meter: &'p mut Meter<'m>,
    report: Report<'p>,
    tags: &'p mut Tags,
    blocks: SmallVec<[Block; 4]>,
    braces: SmallVec<[Braces; 2]>,
}

pub(super) fn parse(
    source: &str,
    hosts: &HostMacros,
    tags: &mut Tags,
    report: Report,
    meter: &mut Meter,
) -> Result<()> {
    let reader = Reader { source, hosts };
    let mut parser = Parser { reader, meter, report, tags, blocks: SmallVec::new(), braces: SmallVec::new() };
    let mut at = 0;
    while let Some(brace) = parser.next_brace(at) {
        parser.meter.charge(1)?;
        at = parser.read_brace(brace)?;
    }
    parser.finish()
}

impl Parser<'_, '_> {
    #[inline]
    fn next_brace(&self, from: usize) -> Option<usize> {
        let rest = &self.reader.source.as_bytes()[from..];
        let gap = if self.braces.is_empty() { memchr::memchr(b'{', rest) } else { memchr::memchr2(b'{', b'}', rest) };
        gap.map(|gap| from + gap)
    }

    /// Gives where to read on.
    #[inline]
    fn read_brace(&mut self, at: usize) -> Result<usize> {
        let rest = &self.reader.source.as_bytes()[at..];
        let is_in_comment = self.braces.last().is_some_and(|open| open.is_comment);
        match (rest, self.braces.last_mut()) {
            // Of a longer run of braces, the last two open.
            ([b'{', b'{', after @ ..], _) if !after.starts_with(b"{") => {
                return if is_in_comment { self.open_braces(None, at, true).map(|()| at + 2) } else { self.tag(at) };
            }
            ([b'{', b'%', ..], _) if !is_in_comment && self.jinja_statement(at)? => return Ok(at + 2),
            _ => {}
        }
        match (rest, self.braces.last_mut()) {
            ([b'{', ..], Some(open)) => open.singles += 1,
            ([b'}', b'}', after @ ..], Some(open))
                if open.singles == 0 || open.singles == 1 && !after.starts_with(b"}") =>
            {
                return self.close_braces(at).map(|()| at + 2);
            }
            (_, Some(open)) => open.singles = open.singles.saturating_sub(1),
            (_, None) => {}
        }
        Ok(at + 1)
    }

    #[inline]
    fn tag(&mut self, opener: usize) -> Result<usize> {
        match self.reader.head(opener, self.meter)? {
            Head::Whole(kind, end) => self.whole(kind, Span::new(opener, end)),
            Head::Open(call) => {
                self.push(Kind::Macro(call), Span::new(opener, opener + 2))?;
                self.open_braces(Some(self.tags.len() - 1), opener, false)?;
                Ok(call.arguments.start as usize)
            }
            Head::Comment => {
                self.push(Kind::Comment, Span::new(opener, opener + 2))?;
                self.open_braces(Some(self.tags.len() - 1), opener, true)?;
                Ok(opener + 2)
            }
            Head::Raw(end) => self.raw(Span::new(opener, end)),
            Head::Faulty(fault, error, end) => self.refuse(fault, error, Span::new(opener, end)).map(|()| end),
        }
    }

    #[cold]
    fn refuse(&mut self, fault: Fault, error: Error, span: Span) -> Result<()> {
        (self.report)(fault, error.at(span), self.meter)
    }

    #[inline]
    fn push(&mut self, kind: Kind, span: Span) -> Result<()> {
        self.meter.allocate_items::<Tag>(2)?;
        self.tags.push(Tag { span, taken: span, kind });
        Ok(())
    }

    /// Adds a block's tag, and gives where what it takes ends.
    fn push_with_line(&mut self, kind: Kind, span: Span) -> Result<usize> {
        const BLANKS: [char; 2] = [' ', '\t'];
        self.push(kind, span)?;
        let source = self.reader.source;
        let before = source[..span.start as usize].trim_end_matches(BLANKS);
        let after = source[span.end as usize..].trim_start_matches(BLANKS);
        self.meter.charge_scan(source.len() - before.len() - after.len() - span.len())?;
        let starts_line = matches!(before, "" | "\u{feff}") || before.ends_with('\n');
        let next_line = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n"));
        let taken = match next_line.or(after.is_empty().then_some("")) {
            Some(next_line) if starts_line => Span::new(before.len(), source.len() - next_line.len()),
            _ => span,
        };
        let last = self.tags.len() - 1;
        self.tags[last].taken = taken;
        Ok(taken.end as usize)
    }

    fn check_depth(&self, at: usize) -> Result<()> {
        match self.blocks.len() + self.braces.len() {
            ..SOURCE_NESTING => Ok(()),
            _ => Err(source_too_deep().at(Span::new(at, at + 2))),
        }
    }

    fn open_braces(&mut self, tag: Option<usize>, at: usize, is_comment: bool) -> Result<()> {
        self.check_depth(at)?;
        self.braces.push(Braces { tag, singles: 0, outer_blocks: self.blocks.len(), is_comment });
        Ok(())
    }

    fn close_braces(&mut self, closer: usize) -> Result<()> {
        let Some(Braces { tag: Some(number), outer_blocks, .. }) = self.braces.pop() else { return Ok(()) };
        self.refuse_open_blocks(outer_blocks)?;
        let inner_count = (self.tags.len() - number - 1) as u32;
        let last_inner_end = self.tags[self.tags.len() - 1].taken.end;
        let tag = &mut self.tags[number];
        tag.span.end = closer as u32 + 2;
        tag.taken = tag.span;
        if let Kind::Macro(call) = &mut tag.kind {
            let typed = self.reader.source[call.arguments.start as usize..closer].trim_end_matches(is_space);
            call.arguments = call.arguments.first(typed.len());
            call.arguments.end = call.arguments.end.max(last_inner_end);
            call.inner_count = inner_count;
        }
        Ok(())
    }

    fn refuse_open_blocks(&mut self, kept: usize) -> Result<()> {
        while self.blocks.len() > kept
            && let Some(block) = self.blocks.pop()
        {
            let Tag { span, kind, .. } = self.tags[block.tag];
            let help = if let Kind::If(_) = kind { "end it with {{/if}}" } else { "end it with {{/each}}" };
            self.refuse(Fault::UnclosedBlock, self.unclosed_block(span).with_help(help), span)?;
        }
        Ok(())
    }

    fn unclosed_block(&self, span: Span) -> Error {
        error!(Syntax, "the block {} is never closed", Quoted(&self.reader.source[span.range()]))
    }

    #[inline]
    fn whole(&mut self, kind: Kind, span: Span) -> Result<usize> {
        match kind {
            Kind::If(_) | Kind::Each(..) => {
                self.check_depth(span.start as usize)?;
                self.blocks.push(Block { tag: self.tags.len(), has_else: false });
                self.push_with_line(kind, span)
            }
            Kind::Elif(_) | Kind::Else | Kind::EndIf | Kind::EndEach => self.in_block(kind, span),
            _ => {
                if let Kind::Macro(_) = kind {
                    self.check_depth(span.start as usize)?;
                }
                self.push(kind, span).map(|()| span.end as usize)
            }
        }
    }

    /// A tag that parts or closes the innermost block.
    fn in_block(&mut self, kind: Kind, span: Span) -> Result<usize> {
        let outer_blocks = self.braces.last().map_or(0, |open| open.outer_blocks);
        let block = self.blocks[outer_blocks..].last_mut();
        let problem = match (block.as_ref().map(|block| self.tags[block.tag].kind), kind, block) {
            (Some(Kind::If(_)), Kind::EndIf, _) | (Some(Kind::Each(..)), Kind::EndEach, _) => {
                self.blocks.pop();
                return self.push_with_line(kind, span);
            }
            (Some(Kind::If(_)), Kind::Elif(_) | Kind::Else, Some(block)) if !block.has_else => {
                block.has_else = matches!(kind, Kind::Else);
                return self.push_with_line(kind, span);
            }
            (Some(Kind::If(_)), Kind::Elif(_) | Kind::Else, _) => "cannot follow the {{else}} of its block",
            (Some(Kind::If(_)), ..) => "stands where {{/if}} is due",
            (Some(_), ..) => "stands where {{/each}} is due",
            (None, Kind::EndIf | Kind::EndEach, _) => "closes no block",
            (None, ..) => "is outside any {{#if}}",
        };
        let error = error!(Syntax, "{} {problem}", Quoted(&self.reader.source[span.range()]));
        self.refuse(Fault::StrayCloser, error, span).map(|()| span.end as usize)
    }

    /// Passes over raw text, to the tag that closes it.
    fn raw(&mut self, opener: Span) -> Result<usize> {
        let source = self.reader.source;
        let body = self.push_with_line(Kind::Raw, opener)?;
        for at in memchr::memchr_iter(b'{', &source.as_bytes()[body..]).map(|gap| body + gap) {
            let after = raw_closer(&source[at..]);
            self.meter.charge(2)?;
            if let Some(after) = after {
                return self.push_with_line(Kind::EndRaw, Span::new(at, source.len() - after.len()));
            }
        }
        let error = self.unclosed_block(opener).with_help("end it with {{/raw}}");
        self.refuse(Fault::UnclosedBlock, error, opener).map(|()| source.len())
    }

    /// Refuses what is at `at` if it is such as `{% if x %}`, and says whether it is.
    #[cold]
    fn jinja_statement(&mut self, at: usize) -> Result<bool> {
        /// A statement is no longer than this.
        const REACH: usize = 1000;
        let rest = prefix(&self.reader.source[at + 2..], REACH);
        self.meter.charge_scan(rest.len())?;
        let Some((inside, _)) = rest.split_once("%}") else { return Ok(false) };
        let statement = inside.trim_matches(['-', '+']).trim_matches(is_space);
        let word = head::first_word(statement);
        let after = &statement[word.len()..];
        if !STATEMENTS.contains(&word.strip_prefix("end").unwrap_or(word))
            || after.starts_with(|c: char| !is_space(c) && c != '(')
        {
            return Ok(false);
        }
        let help = match word {
            "if" | "elif" => format!("write {{{{#{}}}}}", prefix(statement, 80)),
            "for" => format!("write {{{{#each{}}}}}", prefix(after, 80)),
            "else" => "write {{else}}".into(),
            "endif" => "write {{/if}}".into(),
            "endfor" => "write {{/each}}".into(),
            "set" => "write {{setvar:name:text}}, or {{python:vars['name'] = value}}".into(),
            "raw" | "endraw" => RAW_HELP.into(),
            _ => head::BLOCKS_HELP.into(),
        };
        let error = error!(Syntax, "Jinja's statements are not a part of this dialect").with_help(help);
        self.refuse(Fault::OtherLanguage, error, Span::new(at, at + inside.len() + 4)).map(|()| true)
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(&Braces { tag: Some(number), outer_blocks, .. }) = self.braces.first() {
            self.refuse(Fault::UnclosedMacro, head::unclosed(), self.tags[number].span)?;
            self.tags.truncate(number);
            self.blocks.truncate(outer_blocks);
        }
        self.refuse_open_blocks(0)
    }
}

/// If `text` starts with `{{/raw}}`, all that follows that.
fn raw_closer(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("{{")?.trim_start_matches(is_space).strip_prefix('/')?;
    let (word, after) = inside.trim_start_matches(is_space).split_at_checked("raw".len())?;
    after.trim_start_matches(is_space).strip_prefix("}}").filter(|_| word.eq_ignore_ascii_case("raw"))
}
