use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(pattern = "(a")] _value: String) {}

fn main() {
    let _ = (act, act_tool);
}
