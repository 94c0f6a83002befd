use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(pattern = "a")] _value: Option<u8>) {}

fn main() {
    let _ = (act, act_tool);
}
