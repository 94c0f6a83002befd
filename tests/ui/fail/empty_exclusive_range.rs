use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(min = 1, exclusive_max = 1)] _value: f64) {}

fn main() {
    let _ = (act, act_tool);
}
