use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(default = true)] _value: u8) {}

fn main() {
    let _ = (act, act_tool);
}
