use toolwright::tool;

struct Tools;

impl Tools {
    /// Act.
    #[tool]
    async fn act(&self) {}
}

fn main() {
    let _ = Tools::act;
}
