//! Reading files as people save them: with a BOM, with CRLF, or in UTF-16.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::Path;

use hognose::{Limits, Value};

use crate::Failure;

const BUFFER_BYTES: usize = 64 << 10;

/// A whole input, and what to call it in messages.
pub struct Input {
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn unusable(&self, problem: impl Display) -> Failure {
        Failure::Unusable(format!("{}: {problem}", self.name))
    }

    pub fn json(&self) -> Result<Value, Failure> {
        if self.text.trim().is_empty() {
            return Err(self.unusable("expected JSON, but it is empty"));
        }
        Value::from_json(&self.text).map_err(|error| self.unusable(error.message()))
    }
}

/// No path, or `-`, is standard input.
pub fn is_stdin(path: Option<&Path>) -> bool {
    path.is_none_or(|path| path == "-")
}

pub fn name_of(path: Option<&Path>) -> String {
    path.filter(|_| !is_stdin(path)).map_or("<stdin>".into(), |path| path.display().to_string())
}

pub fn unreadable(path: Option<&Path>, error: &io::Error) -> Failure {
    let name = name_of(path);
    let hint = if name.contains(['{', '<']) && !is_stdin(path) {
        "; give a file, or pipe the text to standard input"
    } else {
        ""
    };
    Failure::Unusable(format!("cannot read {name}: {error}{hint}"))
}

/// Opens an input as UTF-8 without a BOM. It reads no further than it must, so that a stream can be answered line by line.
pub fn open(path: Option<&Path>) -> Result<BufReader<Box<dyn Read + Send>>, Failure> {
    let opened = || -> io::Result<Box<dyn Read + Send>> {
        let mut source = source(path)?;
        let mut start = Vec::new();
        source.by_ref().take(2).read_to_end(&mut start)?;
        if start == [0xef, 0xbb] {
            source.by_ref().take(1).read_to_end(&mut start)?;
        }
        // UTF-16 without a BOM shows itself by the zero byte beside an ASCII character.
        let (skipped, unit): (_, Option<Unit>) = match start[..] {
            [0xef, 0xbb, 0xbf] => (3, None),
            [0xff, 0xfe] => (2, Some(u16::from_le_bytes)),
            [0xfe, 0xff] => (2, Some(u16::from_be_bytes)),
            [1..0x80, 0] => (0, Some(u16::from_le_bytes)),
            [0, 1..0x80] => (0, Some(u16::from_be_bytes)),
            _ => (0, None),
        };
        let source = io::Cursor::new(start.split_off(skipped)).chain(source);
        Ok(match unit {
            Some(unit) => Box::new(Utf16 {
                source: BufReader::new(source),
                unit,
                raw: Vec::new(),
                decoded: io::Cursor::default(),
            }),
            None => Box::new(source),
        })
    };
    opened().map(|source| BufReader::with_capacity(BUFFER_BYTES, source)).map_err(|error| unreadable(path, &error))
}

/// Reads a whole input as it is, and has `parse` make something of it.
pub fn read_as<T>(
    path: Option<&Path>,
    limits: &Limits,
    parse: impl FnOnce(&[u8]) -> hognose::Result<T>,
) -> Result<T, Failure> {
    if path.is_none() && io::stdin().is_terminal() {
        crate::report::note("reading standard input; end it with Ctrl-D, or see --help");
    }
    let (limit, mut bytes) = (limits.request_bytes, Vec::new());
    source(path)
        .and_then(|source| source.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    if bytes.len() > limit {
        return Err(unusable(
            path,
            format_args!("longer than the limit of {limit} bytes; raise it with --request-bytes"),
        ));
    }
    parse(&bytes).map_err(|error| unusable(path, error.message()))
}

/// Reads a whole input, with its line endings made `\n`.
pub fn read(path: Option<&Path>, limits: &Limits) -> Result<Input, Failure> {
    read_as(path, limits, hognose::decode).map(|text| Input { name: name_of(path), text })
}

/// Reads a preset, a card or a template. A file whose name promises more than a template must keep that promise.
pub fn read_file(path: Option<&Path>, limits: &Limits) -> Result<hognose::File, Failure> {
    let is_named =
        |wanted| path.and_then(Path::extension).is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    let file = read_as(path, limits, hognose::File::read)?;
    match &file {
        hognose::File::Template(_) if is_named("png") => Err(unusable(path, "it is not a PNG image")),
        hognose::File::Template(text)
            if is_named("json") && !(text.contains("{{") && text.trim_start().starts_with(['{', '['])) =>
        {
            Input { name: name_of(path), text: text.clone() }.json()?;
            Err(unusable(path, "it is JSON, but not a preset or a character card, and it holds no {{macro}}"))
        }
        _ => Ok(file),
    }
}

pub fn unusable(path: Option<&Path>, problem: impl Display) -> Failure {
    Failure::Unusable(format!("{}: {problem}", name_of(path)))
}

fn source(path: Option<&Path>) -> io::Result<Box<dyn Read + Send>> {
    Ok(match path.filter(|_| !is_stdin(path)) {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    })
}

type Unit = fn([u8; 2]) -> u16;

/// Turns UTF-16 into UTF-8 as it comes.
struct Utf16<R> {
    source: R,
    unit: Unit,
    /// Bytes that do not yet make a whole character.
    raw: Vec<u8>,
    decoded: io::Cursor<String>,
}

impl<R: BufRead> Read for Utf16<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty() {
            let fresh = self.source.fill_buf()?;
            match (fresh.len(), self.raw.len()) {
                (0, 0) => break,
                (0, _) => return Err(io::Error::other("its UTF-16 text is cut short")),
                (count, _) => {
                    self.raw.extend_from_slice(fresh);
                    self.source.consume(count);
                }
            }
            let mut units: Vec<_> = self.raw.as_chunks().0.iter().map(|&pair| (self.unit)(pair)).collect();
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.raw.drain(..units.len() * 2);
            self.decoded = io::Cursor::new(String::from_utf16_lossy(&units));
        }
        self.decoded.read(into)
    }
}
