use toolwright::tool;

/// Act.
#[tool(name = "a.b")]
async fn act() {}

fn main() {
    let _ = (act, act_tool);
}
