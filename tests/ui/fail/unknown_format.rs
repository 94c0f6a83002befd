use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(format = "datetime")] _value: String) {}

fn main() {
    let _ = (act, act_tool);
}
