use toolwright::tool;

struct Counter(std::cell::RefCell<u8>);

/// Act.
#[tool]
fn act(#[state] _counter: &Counter) {}

fn main() {}
