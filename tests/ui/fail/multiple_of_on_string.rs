use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(multiple_of = 5)] _value: String) {}

fn main() {
    let _ = (act, act_tool);
}
