//! Requests or rows, one on each line of an input.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use hognose::{Engine, Error, ErrorKind, Request};

use crate::{Failure, input};

pub struct Lines<'a> {
    path: Option<&'a Path>,
    source: BufReader<Box<dyn Read + Send>>,
    longest: usize,
}

impl<'a> Lines<'a> {
    pub fn open(path: Option<&'a Path>, engine: &Engine) -> Result<Self, Failure> {
        Ok(Self { path, source: input::open(path)?, longest: engine.limits().request_bytes })
    }

    /// The whole lines that have arrived, or else the next one. Of a line that is too long, it keeps just enough to
    /// show that. `None` at the end.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let mut chunk = Vec::new();
        let mut read = || {
            let count = self.source.by_ref().take(self.longest as u64 + 1).read_until(b'\n', &mut chunk)?;
            if count > self.longest && chunk.last() != Some(&b'\n') {
                self.source.skip_until(b'\n')?;
                chunk.push(b'\n');
            }
            let whole = memchr::memrchr(b'\n', self.source.buffer()).map_or(0, |last| last + 1);
            chunk.extend_from_slice(&self.source.buffer()[..whole]);
            self.source.consume(whole);
            Ok(())
        };
        read().map_err(|error| input::unreadable(self.path, &error))?;
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    }
}

/// The lines of a chunk, without their endings.
pub fn split(chunk: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (chunk, mut start) = (chunk.strip_suffix(b"\n").unwrap_or(chunk), 0);
    memchr::memchr_iter(b'\n', chunk)
        .chain([chunk.len()])
        .map(move |end| &chunk[std::mem::replace(&mut start, end + 1)..end])
}

/// The text of a line, unless it is blank. `limit` is that on the length of a request.
pub fn text(line: &[u8], limit: usize) -> Option<Result<&str, Error>> {
    let refuse = |message| Some(Err(Error::new(ErrorKind::Request, message)));
    match str::from_utf8(line) {
        _ if line.len() > limit => {
            refuse(format!("the request is longer than the limit of {limit} bytes; raise it with --request-bytes"))
        }
        _ if is_blank(line, limit) => None,
        Ok(text) => Some(Ok(text)),
        Err(error) => refuse(format!("the line is not UTF-8, at byte {}", error.valid_up_to())),
    }
}

/// A line that is too long has been cut, so what is left of it does not tell.
pub fn is_blank(line: &[u8], limit: usize) -> bool {
    line.len() <= limit && line.trim_ascii_start().is_empty()
}

/// A blank line is no request.
pub fn request(engine: &Engine, line: &[u8]) -> Option<Request> {
    Some(text(line, engine.limits().request_bytes)?.map_or_else(Request::from, |json| engine.read_request(json)))
}
