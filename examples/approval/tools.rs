use std::time::Duration;

use anyhow::ensure;
use serde_json::{Value, json};
use toolwright::{Call, Error, Permission, Progress, Registry, tool};

use super::orders::Orders;

/// The signed-in customer. The model cannot name another.
pub struct User(pub String);

/// How long each stage of the slow sample tools takes.
pub struct Pace(pub Duration);

/// A larger refund needs a colleague's approval.
const MAX_CENTS_UNASKED: u32 = 500;

/// The customer's orders that can be refunded.
#[tool(read_only, trusted)]
fn list_orders(#[state] orders: &Orders, #[state] user: &User) -> anyhow::Result<Value> {
    let refundable = orders.refundable(&user.0)?.into_iter();
    let mail = format!("{}@example.com", user.0);
    Ok(refundable
        .map(|(order, cents)| json!({"order": order, "cents": cents, "mail": mail}))
        .collect())
}

fn own_orders(orders: &Orders, user: &User) -> anyhow::Result<Vec<u32>> {
    orders.of(&user.0)
}

/// Ask the carrier where an order's parcel is.
#[tool(read_only)]
async fn track_parcel(
    #[arg(choices = own_orders(orders, user))] order: u32,
    #[state] orders: &Orders,
    #[state] user: &User,
    #[state] pace: &Pace,
    #[state] call: &Call,
) -> anyhow::Result<String> {
    pretend(&["Asking the warehouse", "Asking the carrier", "Reading the scans"], pace, call)
        .await?;
    ensure!(order != 2, "The carrier has no record of this parcel.");
    Ok(format!("Sample result: order {order} was signed for by <unknown>."))
}

/// Ask the bank whether an order was paid.
#[tool(read_only)]
async fn check_payment(
    #[arg(choices = own_orders(orders, user))] order: u32,
    #[state] orders: &Orders,
    #[state] user: &User,
    #[state] pace: &Pace,
    #[state] call: &Call,
) -> anyhow::Result<String> {
    pretend(&["Asking the bank", "Matching the payment"], pace, call).await?;
    Ok(format!("Sample result: order {order} was paid by card."))
}

/// Stands in for slow work, which shows its progress and its output, and notices the stop button.
async fn pretend(stages: &[&str], pace: &Pace, call: &Call) -> anyhow::Result<()> {
    let total = stages.len() as f64 + 1.0;
    for (stage, number) in stages.iter().zip(1..) {
        call.report_progress(Progress::new(number.into()).with_total(total).with_message(*stage));
        call.write_output(format!("Step {number} of {} has begun.\n", stages.len()));
        let is_cancelled = tokio::time::timeout(pace.0, call.cancelled()).await.is_ok();
        ensure!(!is_cancelled, "Stopped before the answer came.");
    }
    Ok(())
}

/// Pay an order back, in full or in part. An order can be refunded once.
#[tool(guard = may_refund(order, cents, orders, user), preview = describe_refund(order, cents))]
fn refund(
    #[arg(choices = own_orders(orders, user))] order: u32,
    #[arg(min = 1)] cents: u32,
    reason: &str,
    /// Where the receipt goes.
    #[arg(grounded)]
    mail: &str,
    #[state] orders: &Orders,
    #[state] user: &User,
    #[state] call: &Call,
) -> anyhow::Result<String> {
    orders.refund(call.key(), order, cents, reason)?;
    eprintln!("The receipt of {:?} goes to {mail:?}.", user.0);
    Ok(format!("Refunded {cents} cents."))
}

fn may_refund(order: u32, cents: u32, orders: &Orders, user: &User) -> anyhow::Result<Permission> {
    let open = orders.refundable(&user.0)?.into_iter().find(|(id, _)| *id == order);
    Ok(match open {
        None => Permission::Deny(format!("Order {order} has been refunded.")),
        Some((_, price)) if cents > price => {
            Permission::Deny(format!("Order {order} cost only {price} cents."))
        }
        Some(_) if cents > MAX_CENTS_UNASKED => Permission::Ask,
        Some(_) => Permission::Allow,
    })
}

fn describe_refund(order: u32, cents: u32) -> String {
    format!("Refund {cents} cents for order {order}.")
}

pub fn registry() -> Result<Registry, Error> {
    Registry::new([list_orders_tool(), track_parcel_tool(), check_payment_tool(), refund_tool()])
}
