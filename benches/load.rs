//! `hognose serve` under 64 connections on loopback, 8 of them sending runaway snippets: `cargo bench --bench load`.
//!
//! Every answer is checked. The clients share the machine with the server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const CONNECTIONS: usize = 64;
const RUNAWAYS: usize = 8;
const RUNAWAY_CODE: [&str; 3] =
    [r"re.match(r'(a*)*\1b', 'a' * 99)", "'a' * 10 ** 10", "re.search('(?=[ab]*z)a', 'a' * 400_000)"];

struct Client(BufReader<TcpStream>);

impl Client {
    fn ask(&mut self, target: &str, body: &str) -> Value {
        let request = format!("{target} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        self.0.get_mut().write_all(request.as_bytes()).unwrap();
        let head = self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let mut body =
            vec![0; head.filter_map(|line| line.strip_prefix("content-length: ")?.parse::<usize>().ok()).sum()];
        self.0.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn post(&mut self, route: &str, body: Value) -> Value {
        self.ask(&format!("POST /api/modules/smarttavern/{route}"), &body.to_string())
    }

    fn health(&mut self, _: usize) {
        assert_eq!(self.ask("GET /api/health", "")["status"], "healthy");
    }

    fn honest(&mut self, n: usize) {
        let variables = json!({"user_name": "Mara", "hp": n});
        if n.is_multiple_of(2) {
            let response = self.post("python_sandbox/eval", json!({"code": "vars['hp'] * 2", "variables": variables}));
            assert_eq!(response["result"], (2 * n).to_string());
        } else {
            let response = self
                .post("macro/process_text", json!({"text": "{{user}} has {{getvar:hp}} HP", "variables": variables}));
            assert_eq!(response["text"], format!("Mara has {n} HP"));
        }
    }

    fn runaway(&mut self, n: usize) {
        let response = self.post("python_sandbox/eval", json!({"code": RUNAWAY_CODE[n % RUNAWAY_CODE.len()]}));
        assert!(
            response["error"]
                .as_str()
                .is_some_and(|error| error.starts_with("LimitError") || error.starts_with("TimeoutError")),
            "{response}"
        );
    }
}

/// A name, how many connections do it, and one exchange.
type Group = (&'static str, usize, fn(&mut Client, usize));

fn load(address: &str, server: u32, seconds: u64, groups: &[Group]) {
    let end = Instant::now() + Duration::from_secs(seconds);
    let converse = |number: usize, exchange: fn(&mut Client, usize)| {
        let mut client = Client(BufReader::new(TcpStream::connect(address).unwrap()));
        let turns = (number * 1_000_000..).map(|n| (n, Instant::now())).take_while(|(_, started)| *started < end);
        turns.map(|(n, started)| (exchange(&mut client, n), started.elapsed()).1).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let start = |&(_, count, exchange): &Group| {
            (0..count).map(|number| scope.spawn(move || converse(number, exchange))).collect::<Vec<_>>()
        };
        let running: Vec<_> = groups.iter().map(start).collect();
        let resident = |_| {
            std::thread::sleep(Duration::from_secs(5));
            let status = std::fs::read_to_string(format!("/proc/{server}/status")).unwrap();
            status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
        };
        println!("The server's resident MiB, every 5 s: {:?}", (0..seconds / 5).map(resident).collect::<Vec<_>>());
        for ((name, count, _), threads) in groups.iter().zip(running) {
            let mut times: Vec<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
            times.sort();
            let (rate, [median, p99]) =
                (times.len() as f64 / seconds as f64, [50, 99].map(|rank| times[times.len() * rank / 100]));
            println!("  {name}, {count} connections: {rate:.0} a second, median {median:.1?}, p99 {p99:.1?}");
        }
    });
}

fn main() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hognose"));
    let mut server =
        command.args(["serve", "--port", "0"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (line, id) = (BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap(), server.id());
    let outcome = std::panic::catch_unwind(|| {
        let address = line.rsplit('/').next().unwrap();
        load(address, id, 10, &[("health", CONNECTIONS, Client::health)]);
        load(address, id, 10, &[("snippets and renders", CONNECTIONS, Client::honest)]);
        let honest = CONNECTIONS - RUNAWAYS - 8;
        load(
            address,
            id,
            30,
            &[
                ("health", 8, Client::health),
                ("snippets and renders", honest, Client::honest),
                ("runaways", RUNAWAYS, Client::runaway),
            ],
        );
    });
    server.kill().and_then(|()| server.wait()).unwrap();
    outcome.unwrap();
}
