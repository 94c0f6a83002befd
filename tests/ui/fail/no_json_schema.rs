use toolwright::tool;

#[derive(serde::Deserialize)]
struct Point {
    x: u8,
}

/// Act.
#[tool]
async fn act(_at: Vec<Point>) {}

fn main() {
    let _ = (act, act_tool);
}
