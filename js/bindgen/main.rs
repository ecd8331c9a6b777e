//! Runs wasm-bindgen on modules: `bindgen FOLDER MODULE.wasm...`.
//!
//! As a member of the workspace it has just the version that the modules were built with, and nobody has to install it.

mod order;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = arguments.next().context("usage: bindgen FOLDER MODULE.wasm...")?;
    for module in arguments {
        bind(&module, &folder)?;
    }
    Ok(())
}

/// The glue becomes the body of a function, so that each call of that makes an instance with a state of its own.
fn bind(module: &Path, folder: &Path) -> Result<()> {
    let name = module.file_stem().context("a module has no name")?.to_string_lossy();
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).no_modules(true)?.typescript(true).omit_default_module_path(true);
    let mut output = bindgen.generate_output()?;
    let script = format!(
        "export function instantiate(module, host) {{\n{}\n\
        const {{ memory }} = wasm_bindgen.initSync({{ module }});\nreturn {{ ...wasm_bindgen, memory }};\n}}\n",
        output.js()
    );
    // These are the types of the loaders that `build.js` writes, which bring the module.
    let types = format!(
        "{}\nexport function instantiate(host?: object): \
        Omit<typeof wasm_bindgen, never> & {{ memory: WebAssembly.Memory }};\n",
        output.ts().context("wasm-bindgen gave no types")?
    );
    fs::create_dir_all(folder)?;
    fs::write(folder.join(format!("{name}.js")), script)?;
    fs::write(folder.join(format!("{name}.d.ts")), types)?;
    Ok(fs::write(folder.join(format!("{name}.wasm")), order::by_name(&output.wasm_mut().emit_wasm())?)?)
}
