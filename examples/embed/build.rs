//! Builds the handler, so that the program embeds its bytes and needs `cwsr` only to compile.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let code = cwsr::generate::handler("gfx1030".parse()?)?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("handler.bin"), code.to_bytes())?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
