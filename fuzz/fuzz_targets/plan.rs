//! Any JSON is refused with a path, or is a plan that fits the published schema and ends within its steps.

#![no_main]

use std::sync::LazyLock;

use hognose::Value;
use hognose::extract::Schema;
use hognose::plan::{SCHEMA, Tools};
use hognose_fuzz::{ENGINE, VARIABLES};

static TOOLS: LazyLock<Tools> = LazyLock::new(|| {
    Tools::new()
        .max_steps(200)
        .tool("echo", |arguments| arguments.get(0, "it").cloned())
        .tool("open", |_| Ok(Value::opaque("Door", ())))
        .method("Door", "knock", |door, _| Ok(door.clone()))
        .attribute("Door", "width", |_| Ok(2.into()))
        .reference("room", |arguments| arguments.get(0, "name").cloned())
});
static SHAPE: LazyLock<Schema> = LazyLock::new(|| Schema::new(&Value::from_json(SCHEMA).unwrap()).unwrap());

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(json) = Value::from_json(json) else { return };
    match ENGINE.plan(&TOOLS, &json) {
        Ok(plan) => {
            assert_eq!(SHAPE.validate(&json), []);
            let outcome = plan.run(&VARIABLES);
            assert!(outcome.steps <= 200 && outcome.error.is_none_or(|error| error.field().is_some()));
        }
        Err(error) => assert!(error.field().is_some()),
    }
});
