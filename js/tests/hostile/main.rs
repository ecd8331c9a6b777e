//! Prints the crate's oversized and nested requests, one to a line: `hostile MEMORY_BYTES REQUEST_BYTES`.

#[path = "../../../tests/suite/nested.rs"]
mod nested;
#[path = "../../../tests/suite/oversized.rs"]
mod oversized;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [room, size] = [1, 2].map(|at| std::env::args().nth(at).unwrap_or_default().parse());
    for request in oversized::requests(room?, size?).chain(nested::requests().concat()) {
        println!("{request}");
    }
    Ok(())
}
