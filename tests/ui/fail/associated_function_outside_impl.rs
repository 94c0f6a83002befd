#![allow(dead_code)]

use toolwright::tool;

struct Tools;

impl Tools {
    /// Act.
    #[tool]
    async fn act() {}
}

fn main() {}
