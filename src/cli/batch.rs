//! `batch`: a JSON request on each line in, and its response on a line out.

use std::io::{self, BufRead, Read, Write};

use hognose::{Engine, Error, ErrorKind, Request};

use crate::arguments::Batch;
use crate::{Failure, input};

/// Responses are written once there are this many bytes of them, or no more input is waiting.
const OUTPUT_BYTES: usize = 64 << 10;

pub fn run(arguments: &Batch) -> Result<(), Failure> {
    let engine = arguments.settings.engine().build();
    let (mut source, mut stdout) = (input::open(None)?, io::stdout().lock());
    let (mut line, mut out) = (Vec::new(), String::new());
    while read_line(&mut source, &mut line, engine.limits().request_bytes)
        .map_err(|error| input::unreadable(None, &error))?
    {
        if let Some(request) = request(&engine, &line) {
            engine.respond(&request).write_json(&mut out);
            out.push('\n');
        }
        if out.len() >= OUTPUT_BYTES || !source.buffer().contains(&b'\n') {
            stdout.write_all(out.as_bytes())?;
            stdout.flush()?;
            out.clear();
            out.shrink_to(2 * OUTPUT_BYTES);
        }
    }
    Ok(())
}

/// Reads a line without its ending. Of one that is too long, it keeps just enough to show that.
fn read_line(source: &mut impl BufRead, line: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    line.clear();
    line.shrink_to(OUTPUT_BYTES);
    let read = source.by_ref().take(limit as u64 + 2).read_until(b'\n', line)?;
    if line.pop_if(|last| *last == b'\n').is_none() && read > limit {
        source.skip_until(b'\n')?;
    }
    line.pop_if(|last| *last == b'\r');
    Ok(read > 0)
}

/// A blank line is no request.
fn request(engine: &Engine, line: &[u8]) -> Option<Request> {
    Some(match str::from_utf8(line) {
        _ if line.len() <= engine.limits().request_bytes && line.trim_ascii().is_empty() => return None,
        Ok(json) => engine.read_request(json),
        Err(_) if line.len() > engine.limits().request_bytes => engine.read_request(&String::from_utf8_lossy(line)),
        Err(error) => {
            Error::new(ErrorKind::Request, format_args!("the line is not UTF-8, at byte {}", error.valid_up_to()))
                .into()
        }
    })
}
