use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(min = 5, max = -1)] _value: i8) {}

fn main() {
    let _ = (act, act_tool);
}
