use toolwright::tool;

/// Act.
#[tool]
async fn act(_a: u8, #[arg(rename = "_a")] _b: u8) {}

fn main() {
    let _ = (act, act_tool);
}
