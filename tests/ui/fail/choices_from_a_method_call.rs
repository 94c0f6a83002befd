#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool]
async fn pay(#[arg(choices = accounts.to_vec())] _account: u32, #[state] _accounts: &Vec<u32>) {}

fn main() {}
