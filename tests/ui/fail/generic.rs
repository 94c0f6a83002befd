use toolwright::tool;

/// Act.
#[tool]
async fn act<T: Clone>(_first: T, _second: T) {}

fn main() {}
