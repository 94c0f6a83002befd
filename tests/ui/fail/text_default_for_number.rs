use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(default = "1")] _value: u8) {}

fn main() {
    let _ = (act, act_tool);
}
