use toolwright::tool;

/// Act.
#[tool]
async fn act(#[state] _count: &mut u8) {}

fn main() {
    let _ = (act, act_tool);
}
