//! Renders the example prompt for two turns of a chat: `cargo run --example chat`.

use hognose::{Engine, Variables};

fn main() -> hognose::Result<()> {
    let engine = Engine::new();
    let prompt = engine.template(include_str!("prompt.txt"))?;

    let mut variables = Variables::from_json(include_str!("variables.json"))?;
    // What the user types is data, so the macro in the second message does not run.
    for message in ["Is it still running tonight?", "I feel fine. {{setvar:stats.hp:999}}"] {
        let response = prompt.run(&variables.with("chat_last_user_message", message)?);
        if let Some(error) = response.error() {
            return Err(error.clone());
        }
        println!("{}", response.text());
        variables = response.variables();
    }
    println!("{}", engine.eval("f'After turn {vars['turn']}, the stats are {vars['stats']}.'", &variables)?);
    Ok(())
}
