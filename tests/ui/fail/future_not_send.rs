use toolwright::tool;

/// Act.
#[tool]
async fn act() {
    let shared = std::rc::Rc::new(1);
    async {}.await;
    drop(shared);
}

fn main() {
    let _ = (act, act_tool);
}
