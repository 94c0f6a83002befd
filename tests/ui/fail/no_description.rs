use toolwright::tool;

#[tool]
async fn act() {}

fn main() {
    let _ = (act, act_tool);
}
