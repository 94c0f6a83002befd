#![allow(dead_code)]

use toolwright::tool;

#[tool]
trait Tools {
    /// Act.
    fn act(&self);
}

fn main() {}
