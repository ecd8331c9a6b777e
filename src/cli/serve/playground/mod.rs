//! The playground: its page, and the one route that the page asks. The shapes are private to that page, and nothing is kept
//! from one request to the next.

mod identify;
mod problems;
mod results;
mod workbench;

use hognose::{Cancel, Engine, Value};
use serde_json::{Value as Json, json};

use self::workbench::Workbench;

const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! module {
    ($name:literal) => {
        (concat!("/playground/", $name), SCRIPT, include_str!(concat!("page/", $name)))
    };
}

/// The route, the type and the text of each file of the page.
pub const FILES: [(&str, &str, &str); 28] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/playground.css", "text/css; charset=utf-8", include_str!("page/playground.css")),
    ("/playground.js", SCRIPT, include_str!("page/playground.js")),
    module!("authoring.js"),
    module!("blanks.js"),
    module!("changes.js"),
    module!("controls.js"),
    module!("examples.js"),
    module!("fields.js"),
    module!("files.js"),
    module!("history.js"),
    module!("items.js"),
    module!("journal.js"),
    module!("json-text.js"),
    module!("navigation.js"),
    module!("packing.js"),
    module!("server.js"),
    module!("session.js"),
    module!("storage.js"),
    module!("ui.js"),
    module!("view-editor.js"),
    module!("view-inputs.js"),
    module!("view-results.js"),
    module!("view-settings.js"),
    module!("view-sources.js"),
    module!("workspace.js"),
    module!("vendor/htm.js"),
    module!("vendor/preact.js"),
];

pub fn answer(engine: &Engine, input: Value, cancel: &Cancel) -> Json {
    let action = input.get("action").as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
    if action == "identify" {
        return identify::identify(input).unwrap_or_else(|error| json!({"error": error.message()}));
    }
    match Workbench::read(engine, &input, cancel) {
        Ok(workbench) if action == "check" => workbench.check(),
        Ok(workbench) => workbench.run(),
        Err(problem) => json!({"problems": [problem]}),
    }
}
