use serde_json::{Value, json};
use toolwright::{Call, Error, Registry, tool};

use super::store::Store;

/// The signed-in customer. The model cannot name another.
pub struct User(pub String);

/// The customer's orders that can be refunded.
#[tool(read_only)]
fn list_orders(#[state] store: &Store, #[state] user: &User) -> anyhow::Result<Value> {
    let orders = store.open_orders(&user.0)?.into_iter();
    Ok(orders.map(|(order, cents)| json!({"order": order, "cents": cents})).collect())
}

/// Pay an order back in full.
#[tool(confirm)]
fn refund(
    order: u32,
    reason: &str,
    #[state] store: &Store,
    #[state] user: &User,
    #[state] call: &Call,
) -> anyhow::Result<String> {
    let cents = store.price(&user.0, order)?;
    store.refund(call.key(), order, reason)?;
    Ok(format!("Refunded {cents} cents."))
}

pub fn registry() -> Result<Registry, Error> {
    let refund = refund_tool().preview(|arguments, call| async move {
        let order = serde_json::from_value(arguments["order"].clone())?;
        let cents = call.state::<Store>()?.price(&call.state::<User>()?.0, order)?;
        Ok(format!("Refund {cents} cents for order {order}."))
    });
    Registry::new([list_orders_tool(), refund])
}
