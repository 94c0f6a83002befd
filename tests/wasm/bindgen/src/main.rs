//! Writes a module's JavaScript for Node.js. wasm-bindgen's own program takes minutes to build.

use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &*Vec::from_iter(env::args()) else {
        return Err("usage: bindgen MODULE FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    Ok(bindgen.input_path(module).nodejs_module(true)?.typescript(true).generate(folder)?)
}
