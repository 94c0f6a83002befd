use toolwright::tool;

struct Tools;

#[tool]
impl Tools {
    /// Act.
    #[tool]
    async fn act(&mut self) {}
}

fn main() {
    let _ = Tools::act;
}
