use toolwright::tool;

fn is_even(number: u8) -> bool {
    number % 2 == 0
}

/// Act.
#[tool]
async fn act(#[arg(check = is_even)] _count: u8) {}

fn main() {}
