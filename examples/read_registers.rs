//! Reads every register and all LDS of the waves in a core, and prints their count and their sum.
//!
//! ```sh
//! cargo run --example read_registers -- fixtures/dumps/gfx942-code.core
//! ```

use std::env;

use cwsr::inspect::{Dump, Error};

fn main() -> Result<(), Error> {
    let cores: Vec<_> = env::args_os().skip(1).collect();
    let dump = Dump::open(&cores)?;
    for damage in dump.damage() {
        eprintln!("{damage}");
    }

    let (mut values, mut sum) = (0, 0u32);
    for wave in dump.waves() {
        let registers = wave.registers();
        let vectors =
            registers.vgprs().chain(registers.acc_vgprs()).chain(registers.shared_vgprs());
        for words in vectors.chain([registers.sgprs()]) {
            values += words.iter().len();
            sum = words.iter().fold(sum, u32::wrapping_add);
        }
        for (_name, value) in wave.special_registers() {
            values += 1;
            sum = sum.wrapping_add(value as u32).wrapping_add((value >> 32) as u32);
        }
        let lds = wave.lds().unwrap_or_default();
        let (words, _) = lds.as_chunks();
        values += words.len();
        sum = words.iter().map(|&word| u32::from_le_bytes(word)).fold(sum, u32::wrapping_add);
    }
    println!("{} waves, {values} values, sum {sum:#010x}", dump.waves().len());
    Ok(())
}
