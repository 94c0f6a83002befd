#![allow(dead_code)]

use toolwright::tool;

#[tool]
trait Tools {
    /// Act.
    #[tool]
    fn act(&self) -> impl Future<Output = ()>;
}

fn main() {}
