//! A line of input as a message of the protocol, or as the error that answers it.
//!
//! The protocol's library drops a line that it cannot read, rounds big integers and sorts keys. So the line is read here,
//! and a call's arguments go round that library.

use rmcp::model::{ClientJsonRpcMessage, GetExtensions, JsonRpcMessage};

use crate::base::error::Result;
use crate::base::limits::{DATA_NESTING, Limit, Limits};
use crate::data::sink::{Json, Sink, built};
use crate::data::{Val, Value, json_reader};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
/// A message without its call's arguments may be this long.
const ENVELOPE_BYTES: usize = 1 << 20;
const ARGUMENTS: [&str; 2] = ["params", "arguments"];

/// A call's arguments, or the limit that they are past.
#[derive(Clone)]
pub(super) struct Arguments(pub Result<Value>);

pub(super) enum Incoming {
    Message(Box<ClientJsonRpcMessage>),
    /// The line to answer with.
    Refused(String),
    Ignored,
}

/// A line's outermost object, with all that is nested in it left out. It shows the id of a line that is too much to read.
#[derive(Default)]
pub(super) struct Skeleton {
    bytes: Vec<u8>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Skeleton {
    pub fn feed(&mut self, piece: &[u8]) {
        for &byte in piece {
            let depth = self.depth;
            match byte {
                _ if std::mem::take(&mut self.is_escaped) => {}
                b'\\' => self.is_escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = depth.saturating_sub(1),
                b' ' => continue,
                _ => {}
            }
            if depth.min(self.depth) <= 1 && self.bytes.len() < ENVELOPE_BYTES {
                self.bytes.push(byte);
            }
        }
    }

    fn value(&self) -> Option<Value> {
        Value::from_json(&String::from_utf8_lossy(&self.bytes)).ok()
    }

    pub fn too_long(&self, limits: &Limits) -> Incoming {
        let limit = limits.request_bytes;
        let raise = limits.how_to_raise(Limit::RequestBytes);
        invalid(
            &self.value().unwrap_or_else(Value::null),
            &format!("the line is longer than the limit of {limit} bytes; {raise}"),
        )
    }
}

fn refusal(id: Option<Value>, code: i64, message: &str) -> Incoming {
    let id = id.filter(|id| id.as_str().is_some() || id.as_f64().is_some()).unwrap_or_else(Value::null);
    let reply = built(|out| {
        out.object(|out| {
            out.field("jsonrpc").text("2.0");
            out.field("id").value(&id.document, id.root);
            out.field("error").object(|out| {
                out.field("code").scalar(Val::Int(code));
                out.field("message").text(message);
            });
        });
    });
    Incoming::Refused(reply.to_string())
}

/// Neither a notification nor a response is ever answered.
fn invalid(message: &Value, reason: &str) -> Incoming {
    let has = |key| message.get(key).is_some();
    if has("method") && !has("id") || has("result") || has("error") {
        return Incoming::Ignored;
    }
    refusal(message.get("id"), INVALID_REQUEST, reason)
}

/// Writes `value` with an empty object in place of the one at `path`.
fn write_without(out: &mut Json, value: &Value, path: Option<&[&str]>) {
    match (path, value.entries()) {
        (Some([]), Some(_)) => out.object(|_| {}),
        (Some([step, rest @ ..]), Some(entries)) => out.object(|out| {
            for (key, value) in entries {
                write_without(out.key(key), &value, (key == *step).then_some(rest));
            }
        }),
        _ => out.value(&value.document, value.root),
    }
}

pub(super) fn read(line: &[u8]) -> Incoming {
    let text = String::from_utf8_lossy(line);
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        return Incoming::Ignored;
    }
    // A variable is four containers down.
    let json_reader::Reading { value, problem } = json_reader::read(&text, DATA_NESTING + 4);
    if let (Some(problem), None) = (&problem, value.entries()) {
        if problem.message().starts_with("not valid JSON") {
            return refusal(None, PARSE_ERROR, problem.message());
        }
        let mut skeleton = Skeleton::default();
        skeleton.feed(line);
        return invalid(&skeleton.value().unwrap_or_else(Value::null), problem.message());
    }
    let mut envelope = String::new();
    write_without(&mut Json::new(&mut envelope), &value, Some(&ARGUMENTS));
    if envelope.len() > ENVELOPE_BYTES {
        return invalid(&value, "apart from a call's arguments, a message may be 1 MiB long, which is a fixed limit");
    }
    match serde_json::from_str(&envelope) {
        Ok(JsonRpcMessage::Request(mut request)) => {
            let arguments = value.get("params").and_then(|params| params.get("arguments")).unwrap_or_else(Value::null);
            GetExtensions::extensions_mut(&mut request.request).insert(Arguments(problem.map_or(Ok(arguments), Err)));
            Incoming::Message(Box::new(JsonRpcMessage::Request(request)))
        }
        Ok(JsonRpcMessage::Notification(_)) if value.get("id").is_some() => {
            invalid(&value, "an id must be a string or an integer")
        }
        Ok(message) => Incoming::Message(Box::new(message)),
        Err(_) => {
            invalid(&value, "it is not one request of JSON-RPC 2.0, with jsonrpc, id, method and an object as params")
        }
    }
}
