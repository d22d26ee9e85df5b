//! A driver would copy these bytes to the start of the buffer that it makes the TBA.

static HANDLER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/handler.bin"));

fn main() {
    println!("embedded a trap handler of {} bytes", HANDLER.len());
}
