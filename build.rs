//! Generates the parser from `grammar/` into `OUT_DIR`.

use std::path::PathBuf;

/// What lalrpop has no setting for: the loop that runs its tables, and inlining into that loop. Should lalrpop come to
/// use other names, the build fails, so that the parser does not quietly get slower.
const TUNING: [(&str, &str); 6] = [
    ("__state_machine::Parser::drive(", "crate::compiler::syntax::driver::drive("),
    ("fn reduce(", "#[inline(always)] fn reduce("),
    ("fn __reduce<", "#[inline(always)] fn __reduce<"),
    ("fn __goto(", "#[inline(always)] fn __goto("),
    ("fn __token_to_integer<", "#[inline(always)] fn __token_to_integer<"),
    ("fn __pop_Variant", "#[inline(always)] fn __pop_Variant"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=grammar");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    // lalrpop leaves its own file alone while the grammar is unchanged, so the tuned one is kept apart from it.
    let untuned = out.join("untuned");
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(&untuned).process()?;

    let mut parser = std::fs::read_to_string(untuned.join("python.rs"))?;
    for (generated, tuned) in TUNING {
        if !parser.contains(generated) {
            return Err(format!("lalrpop's output no longer holds `{generated}`; update TUNING in build.rs").into());
        }
        parser = parser.replace(generated, tuned);
    }
    Ok(std::fs::write(out.join("python.rs"), parser)?)
}
