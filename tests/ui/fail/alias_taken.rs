#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool]
async fn act(a: u8, #[arg(alias = "a")] b: u8) -> u8 {
    a + b
}

fn main() {}
