use toolwright::tool;

/// Act.
#[tool(colour)]
async fn act() {}

fn main() {
    let _ = (act, act_tool);
}
