#![allow(dead_code)]

use toolwright::tool;

struct Tools;

#[tool]
impl Tools {
    /// Act.
    #[tool]
    fn act<S>(&self, #[state] _store: &S) {}
}

fn main() {}
