//! How time and memory grow with the input, and throughput with threads: `cargo bench --bench scaling`.

#[path = "../tests/suite/counting.rs"]
mod counting;

use std::hint::black_box;
use std::process::Command;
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

type Shape = fn(usize) -> serde_json::Value;

/// The requests whose size is varied, by name.
fn shapes() -> [(&'static str, Shape); 7] {
    fn each(count: usize, piece: fn(usize) -> String) -> String {
        (0..count).map(piece).collect()
    }
    [
        (
            "macros",
            |n| json!({"text": "{{user}} says {{upper:hi}}. ".repeat(n / 2), "variables": {"user_name": "Mara"}}),
        ),
        ("unclosed openers", |n| json!({"dialect": "smarttavern", "text": "{{a <<b ".repeat(n / 2)})),
        ("nested unknown macros", |n| json!({"dialect": "smarttavern", "text": "{{a:".repeat(n) + &"}}".repeat(n)})),
        (
            "rounds of a loop",
            |n| json!({"text": "{{#each name in table}}{{loop.index}} {{table[name]}}{{/each}}", "variables": {"table": table(n)}}),
        ),
        ("new variables", |n| json!({"text": each(n, |n| format!("{{{{setvar:v{n:05}:1}}}}"))})),
        (
            "messages over a large table",
            |n| json!({"messages": vec![json!({"content": "{{incvar:v00007}}"}); n], "variables": table(n)}),
        ),
        ("statements with distinct locals", |n| json!({"code": each(n, |n| format!("a{n:05} = 1\n")) + "result = 1"})),
    ]
}

/// Answers one request, and prints the time and the peak memory that took.
fn measure(shape: usize, count: usize) {
    let (engine, request) = (Engine::new(), shapes()[shape].1(count).to_string());
    let started = Instant::now();
    let (peak, response) = counting::peak_of(|| engine.handle(&request));
    println!("{} {peak}", started.elapsed().as_secs_f64());
    assert!(!response.contains("Error"));
}

/// Each run has a process of its own. Within one, the allocator keeps the small request's pages and gives back the
/// large one's, so only the large one would pay for page faults.
fn growth() {
    let run = |shape: usize, count: usize| -> Vec<f64> {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["measure", &shape.to_string(), &count.to_string()])
            .output()
            .unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap().split_whitespace().map(|figure| figure.parse().unwrap()).collect()
    };
    println!("| From 5,000 to 50,000 | Time | Memory |\n|---|--:|--:|");
    for (shape, (name, _)) in shapes().into_iter().enumerate() {
        let runs: Vec<_> = (0..15).map(|_| [run(shape, 5_000), run(shape, 50_000)]).collect();
        let least = |size: usize, figure: usize| runs.iter().map(|pair| pair[size][figure]).fold(f64::MAX, f64::min);
        println!("| {name} | {:.1}x | {:.1}x |", least(1, 0) / least(0, 0), least(1, 1) / least(0, 1));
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
    if let [_, _, shape, count] = &std::env::args().collect::<Vec<_>>()[..] {
        return measure(shape.parse().unwrap(), count.parse().unwrap());
    }
    growth();
    unread_variables();
    threads();
}
