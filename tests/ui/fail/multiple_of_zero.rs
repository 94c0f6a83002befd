use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(multiple_of = 0)] _value: f64) {}

fn main() {
    let _ = (act, act_tool);
}
