use toolwright::tool;

/// Act.
#[tool]
async fn act<T>(_value: T) {}

fn main() {
    let _ = (act::<u8>, act_tool);
}
