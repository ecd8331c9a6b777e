//! CPython functions over a dict. A worker process times them itself, so no cost of crossing into Python is counted.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::workload::{Workload, python_body, python_function};
use crate::{Mode, Timer, Timers};

pub struct Worker(RefCell<(ChildStdin, BufReader<ChildStdout>)>);

fn source(workload: &'static Workload) -> String {
    if let Some(body) = workload.translation("python") {
        return python_function(body);
    }
    python_function(&match (python_body(workload.name), workload.name) {
        (Some(body), _) => body.into(),
        (_, "fstring") => {
            "return f\"{v['user_name']} has {v['hp']}/{v['max_hp']} HP in {v['stats']['place']['town']}\"".into()
        }
        (_, "regex") => r"return CLOCK.sub(r'\1h\2', v['chat_last_user_message'])".into(),
        _ => {
            let (assignments, pieces) = workload.python_pieces();
            let pieces = pieces
                .into_iter()
                .map(|piece| if piece.starts_with('"') { piece } else { format!("f\"{{{piece}}}\"") });
            format!("{assignments}return {}", pieces.collect::<Vec<_>>().join(" "))
        }
    })
}

impl Worker {
    pub fn start() -> Self {
        let mut command = Command::new(std::env::var("PYTHON").unwrap_or("python3.12".into()));
        command.args(["-c", include_str!("../worker.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        #[expect(clippy::zombie_processes, reason = "it ends with this program, when its input closes")]
        let child = command.spawn().expect("set PYTHON to a CPython 3.12");
        Self(RefCell::new((child.stdin.unwrap(), BufReader::new(child.stdout.unwrap()))))
    }

    fn ask(&self, question: serde_json::Value) -> serde_json::Value {
        let ((to, from), mut answer) = (&mut *self.0.borrow_mut(), String::new());
        to.write_all(format!("{question}\n").as_bytes()).unwrap();
        from.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).expect("the Python worker ended")
    }

    pub fn timers(&'static self, workload: &'static Workload) -> Timers {
        // A function that returns a constant hands out the same object and makes no string, so there is nothing to compare.
        if workload.name == "plain" {
            return Vec::new();
        }
        let number = self.ask(json!(["define", source(workload), workload.variables]));
        let timer = |mode| -> (Mode, Timer) {
            let number = number.clone();
            let time = move |count| {
                let answer = self.ask(json!([format!("{mode:?}"), number, count]));
                (Duration::from_nanos(answer[0].as_u64().unwrap()), answer[1].as_str().unwrap().into())
            };
            (mode, Box::new(time))
        };
        vec![timer(Mode::Warm), timer(Mode::Cold)]
    }
}
