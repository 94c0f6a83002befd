use toolwright::tool;

/// Act.
#[tool]
async fn act(_words: &[&str]) {}

fn main() {
    let _ = (act, act_tool);
}
