//! How the oversized requests end: `cargo bench --bench limits`.
//!
//! First they go through `hognose batch` on default limits, with the address space capped at 2 GB. Then, with the
//! instruction and memory limits raised, each is given a deadline, and then a cancel, and the time past that is taken.

#[path = "../tests/suite/oversized.rs"]
mod oversized;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hognose::{Cancel, Engine, Limits};

const REQUEST_BYTES: usize = 60 << 20;
const RAISED_MEMORY: usize = 1 << 30;
/// The first falls while most requests still build their input, and the second while they work on it.
const WAITS: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(400)];

fn start_of(request: &str) -> String {
    request.replace("; a = [a, a]; b = [b, b]; t = (t, t)", "").chars().take(90).collect()
}

fn through_batch() {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v 1953125 && exec \"$0\" batch", env!("CARGO_BIN_EXE_hognose")]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |request: &str| {
        stdin.write_all(format!("{request}\n").as_bytes()).unwrap();
        lines.next().unwrap_or_else(|| panic!("no answer to {}", start_of(request))).unwrap()
    };
    let mut count = 0;
    for request in oversized::requests(Limits::new().memory_bytes, REQUEST_BYTES) {
        let (started, response) = (Instant::now(), ask(&request));
        let head = &response[..response.floor_char_boundary(200)];
        let outcome =
            head.split_once("\"error\":\"").map_or("answered", |(_, error)| error.split([';', '"']).next().unwrap());
        println!("{:5} ms  {:90}  {outcome}", started.elapsed().as_millis(), start_of(&request));
        assert!(ask(r#"{"code": "6 * 7"}"#).contains("\"42\""));
        count += 1;
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
    println!("All {count} were answered, and so was the request after each.\n");
}

fn past_the_end(by_cancel: bool, wait: Duration) {
    let timeout = if by_cancel { Duration::MAX } else { wait };
    let engine = Engine::builder()
        .limits(Limits::new().instructions(u64::MAX).memory_bytes(RAISED_MEMORY).timeout(timeout))
        .build();
    let mut late = Vec::new();
    for text in oversized::requests(RAISED_MEMORY, REQUEST_BYTES) {
        let attempt = || {
            let (cancel, (done, is_done)) = (Cancel::new(), std::sync::mpsc::channel::<()>());
            let request = engine.read_request(&text).cancel_on(&cancel);
            let canceller = std::thread::spawn(move || {
                is_done.recv_timeout(wait).ok().or_else(|| by_cancel.then(|| cancel.cancel()))
            });
            let (started, response) = (Instant::now(), engine.respond(&request));
            let past = started.elapsed().saturating_sub(wait);
            drop((response, done.send(()), canceller.join()));
            past
        };
        // A slow ending is taken twice more, and the middle time counts, so that a stall of the machine does not.
        let mut times = vec![attempt()];
        if times[0] > Duration::from_millis(50) {
            times.extend([attempt(), attempt()]);
            times.sort();
        }
        late.push((times[times.len() / 2], start_of(&text)));
    }
    late.sort();
    println!("The longest past {} at {wait:?}:", if by_cancel { "a cancel" } else { "the deadline" });
    late.iter().rev().take(6).for_each(|(time, request)| println!("{:5} ms  {request}", time.as_millis()));
}

fn main() {
    through_batch();
    for wait in WAITS {
        past_the_end(false, wait);
        past_the_end(true, wait);
    }
}
