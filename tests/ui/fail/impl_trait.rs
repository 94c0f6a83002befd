use toolwright::tool;

/// Act.
#[tool]
async fn act(_value: impl ToString) {}

fn main() {
    let _ = (act(1), act_tool);
}
