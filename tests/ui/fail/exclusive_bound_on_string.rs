use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(exclusive_min = 0)] _value: String) {}

fn main() {
    let _ = (act, act_tool);
}
