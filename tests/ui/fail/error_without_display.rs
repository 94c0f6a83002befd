use toolwright::tool;

/// Act.
#[tool]
async fn act() -> Result<u8, Vec<u8>> {
    Ok(1)
}

fn main() {
    let _ = (act, act_tool);
}
