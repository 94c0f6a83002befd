use toolwright::tool;

#[derive(schemars::JsonSchema)]
struct Point {
    x: u8,
}

/// Act.
#[tool]
async fn act(_at: Point) {}

fn main() {
    let _ = (act, act_tool);
}
