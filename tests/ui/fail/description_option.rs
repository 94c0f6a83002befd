use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(description = "A city.")] _city: String) {}

fn main() {}
