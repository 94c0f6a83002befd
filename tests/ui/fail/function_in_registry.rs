use toolwright::tool;

/// Act.
#[tool]
async fn act() {}

fn main() {
    toolwright::Registry::new([act]).unwrap();
}
