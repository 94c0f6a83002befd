use toolwright::tool;

/// Act.
#[tool(confirm, confirm)]
async fn act() {}

fn main() {
    let _ = (act, act_tool);
}
