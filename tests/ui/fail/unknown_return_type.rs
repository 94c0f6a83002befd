use toolwright::tool;

/// Act.
#[tool]
fn act() -> Missing {
    std::process::exit(0)
}

fn main() {
    let _ = (act, act_tool);
}
