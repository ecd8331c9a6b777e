//! Generates the parser from `grammar/` into `OUT_DIR`.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(&out).process()?;

    // lalrpop has no setting for the loop that runs its tables. Should it come to call that loop by another name, the
    // parser still works, with the library's own.
    let path = out.join("python.rs");
    let parser = std::fs::read_to_string(&path)?;
    Ok(std::fs::write(&path, parser.replace("__state_machine::Parser::drive(", "crate::syntax::driver::drive("))?)
}
