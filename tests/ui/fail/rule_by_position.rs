#![allow(dead_code)]

use toolwright::tool;

/// Act.
#[tool(confirm_if = is_real)]
async fn act(force: bool, dry_run: bool) -> bool {
    force && dry_run
}

fn is_real(dry_run: bool) -> bool {
    !dry_run
}

fn main() {}
