//! How time and memory grow with the input, and throughput with threads: `cargo bench --bench scaling`.

#[path = "../tests/suite/counting.rs"]
mod counting;

use std::hint::black_box;
use std::time::Instant;

use hognose::{Engine, Variables};
use serde_json::json;

/// The least time of each of the jobs, run in turn.
fn least_times<const N: usize>(rounds: usize, mut jobs: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut least = [f64::MAX; N];
    for _ in 0..rounds {
        for (job, least) in jobs.iter_mut().zip(&mut least) {
            let started = Instant::now();
            job();
            *least = least.min(started.elapsed().as_secs_f64());
        }
    }
    least
}

fn table(count: usize) -> serde_json::Value {
    (0..count).map(|n| (format!("v{n:05}"), json!(n))).collect()
}

fn growth() {
    fn each(count: usize, piece: fn(usize) -> String) -> String {
        (0..count).map(piece).collect()
    }
    type Shape = fn(usize) -> serde_json::Value;
    let shapes: [(&str, Shape); 6] = [
        (
            "macros",
            |n| json!({"text": "{{user}} says {{upper:hi}}. ".repeat(n / 2), "variables": {"user_name": "Mara"}}),
        ),
        ("unclosed openers", |n| json!({"text": "{{a <<b ".repeat(n / 2)})),
        ("nested unknown macros", |n| json!({"text": "{{a:".repeat(n) + &"}}".repeat(n)})),
        ("new variables", |n| json!({"text": each(n, |n| format!("{{{{setvar:v{n:05}:1}}}}"))})),
        (
            "messages over a large table",
            |n| json!({"messages": vec![json!({"content": "{{incvar:v00007}}"}); n], "variables": table(n)}),
        ),
        ("statements with distinct locals", |n| json!({"code": each(n, |n| format!("a{n:05} = 1\n"))})),
    ];
    println!("| From 5,000 to 50,000 | Time | Memory |\n|---|--:|--:|");
    for (name, shape) in shapes {
        let [small, large] = [5_000, 50_000].map(|count| shape(count).to_string());
        // A new engine each time, so that nothing comes from a cache. The small request is run ten times, for a
        // like share of the machine's noise.
        let run = |request: &str| assert!(!black_box(Engine::new().handle(request)).contains("Error"));
        let times = least_times(25, [&mut || (0..10).for_each(|_| run(&small)), &mut || run(&large)]);
        // A new thread has no buffers to reuse.
        let memory = [&small, &large].map(|request| {
            std::thread::scope(|scope| scope.spawn(|| counting::peak_of(|| run(request)).0).join().unwrap())
        });
        println!("| {name} | {:.1}x | {:.1}x |", 10.0 * times[1] / times[0], memory[1] as f64 / memory[0] as f64);
    }
}

fn unread_variables() {
    let program = Engine::new().compile("setvar('x', vars['v00001']); result = vars['v00002'] + vars['x']").unwrap();
    let [few, many] = [50, 50_000].map(|count| Variables::from_serialize(&table(count)).unwrap());
    let run = |variables| (0..10_000).for_each(|_| drop(black_box(program.eval(variables).unwrap())));
    let times = least_times(50, [&mut || run(&few), &mut || run(&many)]);
    println!("\nA warm run over 50,000 variables takes {:.2}x its time over 50.", times[1] / times[0]);
}

/// A job of running every workload, on an engine and variables of its own.
fn workloads() -> impl Fn() + Sync {
    let all: serde_json::Value = serde_json::from_str(include_str!("workloads.json")).unwrap();
    let (engine, variables) = (Engine::new(), Variables::from_serialize(&all["variables"]).unwrap());
    let sources = |kind: &str| all[kind].as_object().unwrap().values().map(|source| source.as_str().unwrap());
    let programs: Vec<_> = sources("expressions").map(|source| engine.compile(source).unwrap()).collect();
    let templates: Vec<_> = sources("templates").map(|source| engine.template(source).unwrap()).collect();
    move || {
        for _ in 0..2000 {
            (0..5).flat_map(|_| &programs).for_each(|program| drop(black_box(program.eval(&variables).unwrap())));
            templates.iter().for_each(|template| drop(black_box(template.render(&variables).unwrap())));
        }
    }
}

/// Two threads that share nothing show what the machine allows, which is little if they share a core.
fn threads() {
    let (one, other) = (workloads(), workloads());
    let on = |jobs: &[_]| std::thread::scope(|scope| jobs.iter().for_each(|job: &&_| drop(scope.spawn(*job))));
    let times = least_times(100, [&mut || on(&[&one]), &mut || on(&[&one, &one]), &mut || on(&[&one, &other])]);
    let [_, sharing, apart] = times.map(|time| 2.0 * times[0] / time);
    println!(
        "Two threads reach {sharing:.2}x the throughput of one if they share an engine, and {apart:.2}x if they share nothing."
    );
}

fn main() {
    growth();
    unread_variables();
    threads();
}
