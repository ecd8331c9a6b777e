//! The basic and the everyday workloads, with minijinja beside them: `cargo bench --bench workloads`.
//!
//! Warm is a run of something compiled, down to the result string. Cold compiles too, on a live engine. Request is a
//! repeated `Engine::respond`.

mod jinja;
mod suite;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};

fn workloads(criterion: &mut Criterion) {
    let environment = jinja::environment();
    for workload in suite::all() {
        let suite::Workload { name, source, jinja: translated, .. } = workload;
        let (engine, variables, request) = (workload.engine(), workload.table(), workload.request());
        let context = minijinja::Value::from(minijinja::value::Serde(workload.variables));
        let theirs = environment.template_from_str(translated).unwrap();
        let expected = theirs.render(context.clone()).unwrap();
        assert_eq!(engine.respond(&request).text(), expected, "the engines disagree on {name}");

        let mut group = criterion.benchmark_group(*name);
        if workload.is_template {
            let template = engine.template(source).unwrap();
            assert_eq!(template.render(&variables).unwrap(), expected);
            group.bench_function("warm/hognose", |b| b.iter(|| template.render(black_box(&variables))));
            group.bench_function("cold/hognose", |b| b.iter(|| engine.template(black_box(source))?.render(&variables)));
        } else {
            let program = engine.compile(source).unwrap();
            assert_eq!(program.eval(&variables).unwrap(), expected);
            group.bench_function("warm/hognose", |b| b.iter(|| program.eval(black_box(&variables))));
            group.bench_function("cold/hognose", |b| b.iter(|| engine.compile(black_box(source))?.eval(&variables)));
        }
        group.bench_function("request/hognose", |b| b.iter(|| engine.respond(black_box(&request))));
        group.bench_function("warm/minijinja", |b| b.iter(|| theirs.render(black_box(context.clone()))));
        group.bench_function("cold/minijinja", |b| {
            b.iter(|| environment.render_str(black_box(translated), context.clone()))
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(800)).nresamples(5000);
    targets = workloads
}
criterion_main!(benches);
