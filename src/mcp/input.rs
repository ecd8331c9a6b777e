//! Standard input, mended before the protocol's library reads it. That library drops a line with a lone surrogate, rounds
//! big integers and sorts keys, so each line is written again, with a call's `variables` as JSON text.

use std::io::{BufRead, Read};

use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;

use crate::Value;
use crate::data::sink::{Json, Sink};

const VARIABLES: [&str; 3] = ["params", "arguments", "variables"];

fn write(out: &mut Json, value: &Value, path: Option<&[&str]>) {
    match (path, value.entries()) {
        (Some([]), Some(_)) => out.text(&value.to_string()),
        (Some([step, rest @ ..]), Some(entries)) => {
            out.object(|out| {
                entries.for_each(|(key, value)| write(out.key(key), &value, (key == *step).then_some(rest)))
            });
        }
        _ => out.value(&value.document, value.root),
    }
}

/// A line that is longer than `limit` ends the connection.
pub(super) fn mended_stdin(runtime: Handle, limit: usize) -> std::io::Result<DuplexStream> {
    let (mut sender, receiver) = tokio::io::duplex(64 << 10);
    let forward = move || {
        let mut line = Vec::new();
        while (1..=limit).contains(&std::io::stdin().lock().take(limit as u64 + 1).read_until(b'\n', &mut line)?) {
            let (text, mut mended) = (String::from_utf8_lossy(&line), String::new());
            match Value::from_json(&text) {
                Ok(message) => write(&mut Json::new(&mut mended), &message, Some(&VARIABLES)),
                Err(_) => mended += text.trim_end(),
            }
            runtime.block_on(sender.write_all((mended + "\n").as_bytes()))?;
            line.clear();
        }
        Ok::<_, std::io::Error>(())
    };
    std::thread::Builder::new().spawn(forward).map(|_| receiver)
}
