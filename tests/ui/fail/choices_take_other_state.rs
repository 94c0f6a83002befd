#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool]
async fn pay(#[arg(choices = accounts(user))] account: u32, #[state] user: &u32) -> u32 {
    account + user
}

fn accounts(_user: &u8) -> [u32; 1] {
    [7]
}

fn main() {}
