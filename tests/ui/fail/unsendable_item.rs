use toolwright::tool;

struct Row;

/// Act.
#[tool]
async fn act() -> impl Iterator<Item = Row> {
    [Row].into_iter()
}

fn main() {}
