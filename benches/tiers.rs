//! What one call costs in each tier, beside a bare `python -c`: `cargo bench --bench tiers`. `PYTHON` names the interpreter.

use std::process::Command;
use std::time::Instant;

use hognose::confine::Sandbox;
use hognose::plan::Tools;
use hognose::{Engine, Value, Variables};

const ROUNDS: usize = 100;

fn printed(program: &str, arguments: &[&str]) -> String {
    String::from_utf8(Command::new(program).args(arguments).output().unwrap().stdout).unwrap()
}

fn main() {
    // A version manager's shim would flatter the comparison.
    let python = printed(
        &std::env::var("PYTHON").unwrap_or("python3".into()),
        &["-c", "import sys; print(sys.executable, end='')"],
    );
    let (engine, none, builder) = (Engine::new(), Variables::new(), Sandbox::builder().python(&python));
    let (sandbox, with_data) = (builder.clone().build().unwrap(), builder.data("examples/data"));
    let (mut session, mut confined) = (engine.session(), sandbox.session());
    let steps = Value::from_json(r#"{"steps": [{"op": "call", "tool": "answer", "save_as": "it"}]}"#).unwrap();
    let tools = Tools::new().tool("answer", |_| Ok(42.into()));
    let stdout =
        |execution: hognose::Result<hognose::confine::Execution>| String::from_utf8(execution.unwrap().stdout).unwrap();
    let mut ways: [(&str, u32, &mut dyn FnMut() -> String); 8] = [
        ("a snippet in the VM", 1000, &mut || engine.eval("6 * 7", &none).unwrap()),
        ("a snippet in a VM session", 1000, &mut || session.run("6 * 7").unwrap()),
        ("a plan of one call, checked and run", 1000, &mut || {
            engine.plan(&tools, &steps).unwrap().run(&none).variables.get("it").unwrap().to_string()
        }),
        ("a cell in a confined session", 10, &mut || stdout(confined.run("6 * 7", None))),
        ("bare python -c", 1, &mut || printed(&python, &["-c", "print(6 * 7)"])),
        ("confined Python", 1, &mut || stdout(sandbox.execute_python_code("print(6 * 7)", None))),
        ("that, in a new sandbox with a data folder", 1, &mut || {
            stdout(with_data.clone().build().unwrap().execute_python_code("print(6 * 7)", None))
        }),
        ("that, through hognose exec", 1, &mut || {
            printed(
                env!("CARGO_BIN_EXE_hognose"),
                &["exec", "--python", &python, "--data", "examples/data", "print(6 * 7)"],
            )
        }),
    ];
    let mut times = [(); 8].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        for ((_, calls, call), times) in ways.iter_mut().zip(&mut times) {
            let started = Instant::now();
            (0..*calls).for_each(|_| assert_eq!(call().trim(), "42"));
            times.push(started.elapsed() / *calls);
        }
    }
    for ((name, ..), mut times) in ways.iter().zip(times) {
        times.sort();
        println!("{:>10.1?}  {name}", times[ROUNDS / 2]);
    }
}
