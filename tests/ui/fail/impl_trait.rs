use toolwright::tool;

/// Act.
#[tool]
async fn act(_values: impl IntoIterator<Item = impl Clone>) {}

fn main() {}
