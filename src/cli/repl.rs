//! `repl`: a session, typed or piped.

use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::atomic::Ordering;

use clap::Args;
use hognose::{Error, ErrorKind, Options, Severity};
use rustyline::error::ReadlineError;
use rustyline::{Cmd, DefaultEditor, KeyCode, KeyEvent, Modifiers};

use crate::arguments::{Settings, Table};
use crate::{Failure, input, interrupt, report};

#[derive(Args)]
pub struct Repl {
    #[command(flatten)]
    table: Table,
    #[command(flatten)]
    settings: Settings,
}

fn first_word(line: &str) -> &str {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// Gathers lines into snippets. A block ends at a blank line, or at a line that cannot be part of it.
#[derive(Default)]
struct Gatherer {
    pending: String,
    /// What the lines so far leave open: brackets, a string's quotes, and a backslash at the end.
    depth: usize,
    quotes: Option<&'static str>,
    is_joined: bool,
    /// Whether a line has ended with a colon.
    has_header: bool,
}

impl Gatherer {
    fn is_open(&self) -> bool {
        self.depth > 0 || self.quotes.is_some() || self.is_joined
    }

    /// Blocks that will be refused are gathered too, so that their bodies do not run alone.
    fn is_block(&self) -> bool {
        let start = self.pending.trim_start();
        self.has_header
            || start.starts_with('@')
            || ["if", "for", "while", "def", "class", "with", "try"].contains(&first_word(start))
    }

    fn add(&mut self, line: &str) {
        self.pending.extend([line, "\n"]);
        self.is_joined = false;
        let mut rest = line.as_bytes();
        while let Some(first) = rest.first() {
            let mark = self.quotes.map_or(["'''", "\"\"\"", "'", "\""], |open| [open; 4]);
            let mark = mark.into_iter().find(|mark| rest.starts_with(mark.as_bytes()));
            match (first, self.quotes) {
                (b'\\', _) => (self.is_joined, rest) = (rest.len() == 1, &rest[1..]),
                (_, open) if mark.is_some() => self.quotes = mark.filter(|_| open.is_none()),
                (b'#', None) => break,
                (b':', None) if self.depth == 0 => {
                    self.has_header |= matches!(rest[1..].trim_ascii_start(), [] | [b'#', ..])
                }
                (b'(' | b'[' | b'{', None) => self.depth += 1,
                (b')' | b']' | b'}', None) => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            rest = rest.get(mark.map_or(1, str::len)..).unwrap_or_default();
        }
        // A short string that is left open is a mistake, which is reported at once.
        if self.quotes.is_some_and(|quotes| quotes.len() == 1) && !self.is_joined {
            (self.depth, self.quotes) = (0, None);
        }
    }

    /// The snippets that this line completes. `None` is the end of the input.
    fn take(&mut self, line: Option<&str>, longest: usize) -> Vec<String> {
        let mut whole = Vec::new();
        let is_in_block = |line: &str| {
            line.starts_with([' ', '\t', '#']) || ["elif", "else", "except", "finally"].contains(&first_word(line))
        };
        let goes_on = line.is_some_and(|line| self.is_open() || !line.trim().is_empty() && is_in_block(line));
        if !goes_on || self.pending.len() > longest {
            whole.push(std::mem::take(self).pending);
        }
        line.into_iter().for_each(|line| self.add(line));
        if !self.is_open() && !self.is_block() {
            whole.push(std::mem::take(self).pending);
        }
        whole.retain(|source| !source.trim().is_empty());
        whole
    }
}

pub fn run(arguments: &Repl) -> Result<(), Failure> {
    let engine = arguments.settings.engine()?;
    let (mut session, mut gatherer) = (engine.session(), Gatherer::default());
    session.set_variables(&arguments.table.load(&engine.limits(), true)?)?;
    let unreadable = |cause: &dyn std::fmt::Display| Failure::Unusable(format!("cannot read the input: {cause}"));
    let mut editor =
        io::stdin().is_terminal().then(DefaultEditor::new).transpose().map_err(|cause| unreadable(&cause))?;
    let mut piped = editor.is_none().then(|| input::open(None)).transpose()?;
    let (cancel, is_interrupted) = interrupt::on(if editor.is_some() { &[signal_hook::consts::SIGINT] } else { &[] });
    if let Some(editor) = &mut editor {
        editor.bind_sequence(KeyEvent(KeyCode::Tab, Modifiers::NONE), Cmd::Insert(1, "    ".into()));
        report::note("names last from one line to the next; a blank line ends a block, and Ctrl-D leaves");
    }
    let (mut has_failed, mut follows_block) = (false, false);
    loop {
        let mut line = None;
        if let Some(editor) = &mut editor {
            match editor.readline(if gatherer.pending.is_empty() { ">>> " } else { "... " }) {
                Ok(typed) => drop(editor.add_history_entry(line.insert(typed).as_str())),
                Err(ReadlineError::Interrupted) => {
                    gatherer = Gatherer::default();
                    continue;
                }
                Err(ReadlineError::Eof) => {}
                Err(cause) => return Err(unreadable(&cause)),
            }
        } else if let Some(source) = &mut piped {
            let (mut text, limit) = (String::new(), engine.limits().request_bytes);
            match source.take(limit as u64 + 1).read_line(&mut text).map_err(|cause| unreadable(&cause))? {
                count if count > limit => {
                    let cause =
                        format!("a line is longer than the limit of {limit} bytes; raise it with --request-bytes");
                    return Err(unreadable(&cause));
                }
                count => line = (count > 0).then(|| text.trim_end_matches(['\r', '\n']).into()),
            }
        }
        let line = line.filter(|line| !["exit()", "quit()"].contains(&line.as_str()));
        for source in gatherer.take(line.as_deref(), engine.limits().source_bytes) {
            is_interrupted.store(false, Ordering::Relaxed);
            let is_stray = source.starts_with([' ', '\t']) && follows_block && !source.trim_start().starts_with('#');
            follows_block = is_stray || source.lines().skip(1).any(|line| line.starts_with([' ', '\t']));
            let stray = || Err(Error::new(ErrorKind::Syntax, "unexpected indent: a blank line has ended the block"));
            match if is_stray { stray() } else { session.run_with(&source, &Options::new().cancel_on(&cancel)) } {
                Ok(text) => report::print(&text, if text.is_empty() { "" } else { "\n" })?,
                Err(error) => {
                    report::problem(Severity::Error, &error, "<input>", &source);
                    has_failed = true;
                }
            }
        }
        if line.is_none() {
            return if has_failed && editor.is_none() { Err(Failure::Reported) } else { Ok(()) };
        }
    }
}
