use toolwright::tool;

/// Act.
#[tool]
async fn act((_x, _y): (u8, u8)) {}

fn main() {
    let _ = (act, act_tool);
}
