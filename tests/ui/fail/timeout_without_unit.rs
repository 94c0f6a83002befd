use toolwright::tool;

/// Act.
#[tool(timeout = 30)]
async fn act() {}

fn main() {}
