#![allow(dead_code)]

use toolwright::tool;

#[tool]
trait Bank {
    /// Pay.
    #[tool(confirm)]
    fn pay(&self);
}

struct Local;

#[tool]
impl Bank for Local {
    /// Pay.
    #[tool]
    fn pay(&self) {}
}

fn main() {}
