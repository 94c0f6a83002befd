#![allow(dead_code)]

use toolwright::tool;

/// Pay.
#[tool]
async fn pay(#[arg(choices = accounts(bank))] account: u32, bank: &u32) -> u32 {
    account + bank
}

fn accounts(bank: &u32) -> [u32; 1] {
    [*bank]
}

fn main() {}
