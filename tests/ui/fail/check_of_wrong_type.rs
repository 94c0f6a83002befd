use toolwright::tool;

fn is_known(_name: &str) -> Result<(), String> {
    Ok(())
}

/// Act.
#[tool]
async fn act(#[arg(check = is_known)] _name: u8) {}

fn main() {}
