#![allow(dead_code)]

use toolwright::tool;

struct Tools;

macro_rules! method {
    () => {
        /// Act.
        #[tool]
        async fn act(&self) {}
    };
}

#[tool]
impl Tools {
    method!();
}

fn main() {}
