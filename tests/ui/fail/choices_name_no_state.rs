#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool]
async fn pay(#[arg(choices = accounts(usr))] account: u32, #[state] user: &u32) -> u32 {
    account + user
}

fn accounts(user: &u32) -> [u32; 1] {
    [*user]
}

fn main() {}
