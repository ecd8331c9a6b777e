//! Reading files as people save them: with a BOM, with CRLF, or in UTF-16.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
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

/// Makes CRLF and CR into LF. A line is passed on as soon as its CR has come.
struct LineFeeds<R> {
    source: R,
    follows_carriage_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.source.read(buffer)?;
            if count == 0 || !self.follows_carriage_return && memchr::memchr(b'\r', &buffer[..count]).is_none() {
                return Ok(count);
            }
            let mut kept = 0;
            for at in 0..count {
                let byte = buffer[at];
                if !(std::mem::replace(&mut self.follows_carriage_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Opens an input as UTF-8 without a BOM, and with LF for every line end. It reads no further than it must, so that a stream can be answered line by line.
pub fn open(path: Option<&Path>) -> Result<BufReader<Box<dyn Read + Send>>, Failure> {
    let opened = || -> io::Result<Box<dyn Read + Send>> {
        let mut source = source(path)?;
        let mut start = Vec::new();
        source.by_ref().take(2).read_to_end(&mut start)?;
        if start.contains(&0) {
            return Err(io::Error::other("it is not a text file, or is UTF-16 without a BOM; save it as UTF-8"));
        }
        // Looking for a BOM waits for a third byte, which a short first line does not have.
        let may_have_bom = !start.is_ascii();
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.utf8_passthru(true).strip_bom(true);
        let source = io::Cursor::new(start).chain(source);
        let source: Box<dyn Read + Send> =
            if may_have_bom { Box::new(decoder.build(source)) } else { Box::new(source) };
        Ok(Box::new(LineFeeds { source, follows_carriage_return: false }))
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
        hognose::File::Template(_) if is_named("charx") => Err(unusable(path, "it is not a ZIP archive")),
        hognose::File::Template(text)
            if is_named("json") && !(text.contains("{{") && text.trim_start().starts_with(['{', '['])) =>
        {
            Input { name: name_of(path), text: text.clone() }.json()?;
            Err(unusable(
                path,
                "it is JSON, but not a preset or a character card, nor a lorebook or a regex script, and it holds no {{macro}}",
            ))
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
