//! Tools that count their effects, and a model that calls those named in the prompt.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::sync::Semaphore;
use toolwright::{Agent, Call, Conversation, Message, Model, Registry, ToolError, Turn, tool};
use toolwright_store::Store;

pub const ID: &str = "chat";

#[derive(Clone)]
pub struct Shop {
    effects: Arc<Mutex<Vec<String>>>,
    began: Arc<Semaphore>,
    may_end: Arc<Semaphore>,
}

impl Shop {
    pub fn new() -> Self {
        let closed = || Arc::new(Semaphore::new(0));
        Self { effects: Arc::default(), began: closed(), may_end: closed() }
    }

    pub fn agent(&self) -> Agent {
        self.agent_with_tools(self.tools())
    }

    /// Each word of the prompt is a call. The answer lists the results.
    pub fn agent_with_tools(&self, tools: Registry) -> Agent {
        let model = Model::from_fn(|history| match history.last() {
            Some(Message::User(prompt)) => {
                Turn::calling(prompt.text().split(' ').map(|name| (name, json!({}))))
            }
            last => Turn::saying(results(last).join(", ")),
        });
        Agent::new(model, tools).with_state(self.clone())
    }

    pub fn agent_with(&self, model: Model) -> Agent {
        Agent::new(model, self.tools()).with_state(self.clone())
    }

    pub fn tools(&self) -> Registry {
        let quick = [pay_tool(), refund_tool(), ask_tool()];
        let slow = [ship_tool(), search_tool(), watch_tool(), order_tool(), order_in_vain_tool()];
        Registry::new(quick.into_iter().chain(slow)).unwrap().with_state(self.clone())
    }

    pub fn effects(&self) -> Vec<String> {
        self.effects.lock().unwrap().clone()
    }

    /// Waits until one more slow call runs.
    pub async fn until_call_runs(&self) {
        self.began.acquire().await.unwrap().forget();
    }

    pub fn let_call_end(&self) {
        self.may_end.add_permits(1);
    }

    fn cause(&self, effect: &str) -> String {
        self.effects.lock().unwrap().push(effect.to_owned());
        effect.to_owned()
    }

    async fn cause_slowly(&self, effect: &str) -> String {
        let receipt = self.cause(effect);
        self.began.add_permits(1);
        self.may_end.acquire().await.unwrap().forget();
        receipt
    }
}

/// Pay.
#[tool]
fn pay(#[state] shop: &Shop) -> String {
    shop.cause("paid")
}

/// Refund.
#[tool(confirm)]
fn refund(#[state] shop: &Shop) -> String {
    shop.cause("refunded")
}

/// Ship, slowly.
#[tool]
async fn ship(#[state] shop: &Shop) -> String {
    shop.cause_slowly("shipped").await
}

/// Search, slowly.
#[tool(read_only)]
async fn search(#[state] shop: &Shop) -> String {
    shop.cause_slowly("found").await
}

/// Ask the customer.
#[tool(answered_later)]
fn ask(#[state] shop: &Shop) -> String {
    shop.cause("asked")
}

/// Place an order, slowly. A webhook confirms it.
#[tool(answered_later)]
async fn order(#[state] shop: &Shop) -> String {
    shop.cause_slowly("ordered").await
}

/// Fail to place an order, slowly.
#[tool(answered_later)]
async fn order_in_vain(#[state] shop: &Shop) -> Result<(), ToolError> {
    Err(shop.cause_slowly("sold out").await.into())
}

/// Watch until told to stop.
#[tool]
async fn watch(#[state] shop: &Shop, #[state] call: &Call) -> String {
    shop.began.add_permits(1);
    call.cancelled().await;
    shop.cause("stopped watching")
}

/// The text of each result, or its kind if it is an error.
pub fn results<'a>(messages: impl IntoIterator<Item = &'a Message>) -> Vec<String> {
    let calls = messages.into_iter().filter_map(Message::turn).flat_map(Turn::calls);
    let outcomes = calls.filter_map(|call| call.outcome());
    outcomes
        .map(|it| if it.is_error() { format!("{:?}", it.kind()) } else { it.text().to_owned() })
        .collect()
}

pub async fn load(store: &Store) -> Conversation {
    store.load(ID).await.unwrap().unwrap()
}

pub async fn stored_results(store: &Store) -> Vec<String> {
    results(load(store).await.messages())
}
