use toolwright::tool;

struct Point {
    x: u8,
}

/// Act.
#[tool]
async fn act() -> Result<Point, String> {
    Ok(Point { x: 1 })
}

fn main() {
    let _ = (act, act_tool);
}
