use toolwright::tool;

/// Act.
#[tool]
async fn act(#[arg(default = Some(1))] _value: Option<u8>) {}

fn main() {
    let _ = (act, act_tool);
}
