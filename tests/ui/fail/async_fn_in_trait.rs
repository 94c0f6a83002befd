#![allow(dead_code)]

use toolwright::tool;

#[tool]
trait Tools {
    /// Act.
    #[tool]
    async fn act(&self);
}

fn main() {}
