use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(min = 1)] _value: String) {}

fn main() {
    let _ = (act, act_tool);
}
