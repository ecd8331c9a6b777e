//! The workloads of `workloads.json`, warm and cold, with minijinja beside them: `cargo bench --bench workloads`.
//!
//! Warm is a run of something compiled, down to the result string. Cold compiles too, on a live engine.

mod jinja;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use hognose::{Engine, Variables};

fn workloads(criterion: &mut Criterion) {
    let all: serde_json::Value = serde_json::from_str(include_str!("workloads.json")).unwrap();
    let (engine, variables) = (Engine::new(), Variables::from_serialize(&all["variables"]).unwrap());
    let (environment, context) =
        (jinja::environment(), minijinja::Value::from(minijinja::value::Serde(&all["variables"])));

    for kind in ["expressions", "templates"] {
        for (name, source) in all[kind].as_object().unwrap() {
            let source = source.as_str().unwrap();
            let translated = jinja::translate(name, source, &all["variables"]);
            let theirs = environment.template_from_str(&translated).unwrap();
            let mut group = criterion.benchmark_group(name);
            let ours = if kind == "expressions" {
                let program = engine.compile(source).unwrap();
                group.bench_function("warm/hognose", |b| b.iter(|| program.eval(black_box(&variables))));
                group
                    .bench_function("cold/hognose", |b| b.iter(|| engine.compile(black_box(source))?.eval(&variables)));
                program.eval(&variables)
            } else {
                let template = engine.template(source).unwrap();
                group.bench_function("warm/hognose", |b| b.iter(|| template.render(black_box(&variables))));
                group.bench_function("cold/hognose", |b| {
                    b.iter(|| engine.template(black_box(source))?.render(&variables))
                });
                template.render(&variables)
            };
            assert_eq!(ours.unwrap(), theirs.render(context.clone()).unwrap(), "the engines disagree on {name}");
            group.bench_function("warm/minijinja", |b| b.iter(|| theirs.render(black_box(context.clone()))));
            group.bench_function("cold/minijinja", |b| {
                b.iter(|| environment.render_str(black_box(&translated), context.clone()))
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(800)).nresamples(5000);
    targets = workloads
}
criterion_main!(benches);
