//! starlark-rust: a frozen function, called with a frozen dict on an evaluator that is kept.

use std::sync::LazyLock;

use starlark::environment::{GlobalsBuilder, Module};
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::syntax::{AstModule, Dialect};
use starlark::values::dict::AllocDict;
use starlark::values::list::UnpackList;

use crate::workload::{Workload, python_body, python_function, quoted};
use crate::{Mode, Timer, Timers, leak, time};

static CLOCK: LazyLock<regex::Regex> = LazyLock::new(|| regex::Regex::new(r"(\d+):(\d+)").unwrap());

#[starlark_module]
fn missing_functions(builder: &mut GlobalsBuilder) {
    fn sum(numbers: UnpackList<i32>) -> starlark::Result<i32> {
        Ok(numbers.items.iter().sum())
    }

    fn respell_times(text: &str, with: &str) -> starlark::Result<String> {
        Ok(CLOCK.replace_all(text, with).into())
    }
}

fn source(workload: &'static Workload) -> String {
    python_function(&match (python_body(workload.name), workload.name) {
        (Some(body), _) => body.into(),
        (_, "fstring") => {
            "return '%s has %s/%s HP in %s' % (v['user_name'], v['hp'], v['max_hp'], v['stats']['place']['town'])"
                .into()
        }
        (_, "regex") => "return respell_times(v['chat_last_user_message'], '${1}h${2}')".into(),
        (_, "plain") => format!("return {}", quoted(workload.source)),
        _ => {
            let (assignments, pieces) = workload.python_pieces();
            let text = |piece: &String| serde_json::from_str::<String>(piece).ok();
            let layout: String =
                pieces.iter().map(|piece| text(piece).map_or("%s".into(), |text| text.replace('%', "%%"))).collect();
            let values: Vec<_> = pieces.iter().filter(|piece| text(piece).is_none()).cloned().collect();
            format!("{assignments}return {} % ({},)", quoted(&layout), values.join(", "))
        }
    })
}

fn parse(source: &str) -> AstModule {
    AstModule::parse("workload", source.into(), &Dialect::Standard).unwrap()
}

pub fn timers(workload: &'static Workload) -> Timers {
    let (source, globals) = (leak(source(workload)), leak(GlobalsBuilder::standard().with(missing_functions).build()));
    let frozen = leak(Module::with_temp_heap(|module| {
        Evaluator::new(&module)
            .eval_module(parse(&format!("{source}variables = {}", workload.variables)), globals)
            .unwrap();
        module.freeze().unwrap()
    }));
    let timer = |mode| -> (Mode, Timer) {
        let (run, variables, evaluated) =
            (frozen.get("run").unwrap(), frozen.get("variables").unwrap(), format!("{source}run"));
        let batch = move |count| {
            Module::with_temp_heap(|module| {
                let (heap, mut evaluator) = (module.heap(), Evaluator::new(&module));
                let (run, arguments) = (
                    heap.access_owned_frozen_value(&run),
                    [heap.access_owned_frozen_value(&variables), heap.alloc(AllocDict::EMPTY)],
                );
                // The arguments are not roots that the collector knows.
                evaluator.disable_gc();
                time(count, || {
                    let run = if mode == Mode::Warm {
                        run
                    } else {
                        evaluator.eval_module(parse(&evaluated), globals).unwrap()
                    };
                    evaluator.eval_function(run, &arguments, &[]).unwrap().unpack_str().unwrap().into()
                })
            })
        };
        (mode, Box::new(batch))
    };
    vec![timer(Mode::Warm), timer(Mode::Cold)]
}
