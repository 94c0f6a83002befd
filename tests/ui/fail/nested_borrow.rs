use toolwright::tool;

/// Act.
#[tool]
async fn act(_names: &[&[&str]]) {}

fn main() {}
