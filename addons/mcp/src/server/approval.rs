//! Asks the client's user to approve a call.

use std::{
    collections::BTreeSet,
    error::Error,
    hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState},
    pin::Pin,
    sync::{LazyLock, Mutex, PoisonError},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use rmcp::{
    ErrorData,
    model::{CallToolRequestParams, InputRequiredResult},
};
use serde_json::{Value, from_value, json};
use toolwright::{Pending, Reason, Secrets};

use super::context::{Context, internal, is_stateless};

const MAX_SPENT_TICKETS: usize = 100_000;
/// A record of spent tickets may forget older ones.
const MAX_AGE: Duration = Duration::from_secs(3600);
/// How far ahead the clock of the process that asked may be.
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(300);

/// Shared by every server of the process.
static SPENT_TICKETS: Mutex<BTreeSet<Ticket>> = Mutex::new(BTreeSet::new());

/// Tells this process's tickets from those of any other, and of any earlier start.
static PROCESS: LazyLock<u64> = LazyLock::new(random);

/// The application's record of spent tickets. It says whether a key is new.
pub(super) type SharedRecord = dyn Fn(String) -> Recording + Send + Sync;
type Recording = Pin<Box<dyn Future<Output = Result<bool, Box<dyn Error + Send + Sync>>> + Send>>;

pub(super) enum Consent {
    Given,
    Refused(&'static str),
    /// The client is to ask its user, and send the call again with the answer.
    Later(InputRequiredResult),
}

pub(super) async fn ask(
    pending: &Pending,
    request: &CallToolRequestParams,
    context: &Context,
    shared: Option<&SharedRecord>,
) -> Result<Consent, ErrorData> {
    // Without a session, an older client's answer could not find its way back to this call.
    let can_hear =
        is_stateless(context) || context.extensions.get::<http::request::Parts>().is_none();
    let modes = json!(context.client_capabilities().and_then(|can| can.elicitation));
    if !can_hear || modes != json!({}) && modes["form"].is_null() {
        return Ok(Consent::Refused("It needs approval, and this client cannot ask its user."));
    }
    let preview = pending.preview().map(|text| format!("{text}\n")).unwrap_or_default();
    // The other reasons would only name the server's own functions.
    let doubts =
        pending.reasons().iter().filter(|reason| matches!(reason, Reason::Ungrounded { .. }));
    let doubts = String::from_iter(doubts.map(|reason| format!("{reason}\n")));
    let message =
        format!("{preview}{doubts}Run {} with {:#}?", pending.name(), pending.arguments());
    let form = json!({"mode": "form", "message": message, "requestedSchema": {"type": "object", "properties": {}}});
    let question = json!({"method": "elicitation/create", "params": form});
    let answer = if is_stateless(context) {
        let Some(answer) = unspent_answer(pending, request, shared).await? else {
            let questions = json!({Ticket::new().key(pending, shared): question});
            let questions = from_value(questions).map_err(internal)?;
            return Ok(Consent::Later(InputRequiredResult::new(Some(questions), None)));
        };
        answer.clone()
    } else {
        json!(context.peer.send_request(from_value(question).map_err(internal)?).await.ok())
    };
    Ok(if is_yes(&answer) {
        Consent::Given
    } else {
        Consent::Refused("No yes came from the user.")
    })
}

/// The request's answer about this very call. Each question is answered once.
async fn unspent_answer<'a>(
    pending: &Pending,
    request: &'a CallToolRequestParams,
    shared: Option<&SharedRecord>,
) -> Result<Option<&'a Value>, ErrorData> {
    let found = request
        .input_responses
        .iter()
        .flatten()
        .find_map(|(key, answer)| Some((Ticket::from_key(key, pending, shared)?, key, answer)));
    let Some((ticket, key, answer)) = found else { return Ok(None) };
    let is_new = match shared {
        None => ticket.spend(),
        Some(record) => record(key.clone()).await.map_err(|cause| {
            let cause = Secrets::default().scrub(&cause.to_string()).into_owned();
            tracing::warn!(cause, "an answer to an approval could not be recorded");
            internal("the call was not run, since its approval could not be recorded")
        })?,
    };
    Ok((is_new || !is_yes(answer)).then_some(answer))
}

fn is_yes(answer: &Value) -> bool {
    answer["action"] == "accept"
}

/// One asking of a question. It travels in the question's key, so an open question takes no memory.
#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    /// Since the Unix epoch.
    issued_millis: u64,
    nonce: u64,
}

impl Ticket {
    fn new() -> Self {
        Self { issued_millis: millis(SystemTime::now()), nonce: random() }
    }

    /// The key is made from the call, so an answer cannot pass for another call's. It also depends
    /// on the record that will hold it, since no other knows whether it is spent.
    fn key(self, pending: &Pending, shared: Option<&SharedRecord>) -> String {
        let process = shared.is_none().then(|| *PROCESS);
        let mut hash = DefaultHasher::new();
        // This has the reasons and the bound values too. Each request has a new key and preview.
        let mut asked = json!(pending);
        (asked["key"], asked["preview"]) = (Value::Null, Value::Null);
        (self, process, asked).hash(&mut hash);
        format!("approve-{:x}-{:x}-{:x}", self.issued_millis, self.nonce, hash.finish())
    }

    fn from_key(key: &str, pending: &Pending, shared: Option<&SharedRecord>) -> Option<Self> {
        let mut numbers = key.split('-').skip(1).map(|hex| u64::from_str_radix(hex, 16).ok());
        let ticket = Self { issued_millis: numbers.next()??, nonce: numbers.next()?? };
        (ticket.is_valid_at(SystemTime::now()) && ticket.key(pending, shared) == key)
            .then_some(ticket)
    }

    fn is_valid_at(self, now: SystemTime) -> bool {
        (millis(now - MAX_AGE)..=millis(now + MAX_CLOCK_SKEW)).contains(&self.issued_millis)
    }

    /// Whether this is the ticket's first use. Once the record is full it forgets its oldest
    /// tickets, and then any ticket that old counts as used.
    fn spend(self) -> bool {
        let mut spent = SPENT_TICKETS.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = spent.insert(self);
        let forgotten = (spent.len() > MAX_SPENT_TICKETS).then(|| spent.pop_first()).flatten();
        is_new && forgotten != Some(self)
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(0)
}

fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_is_valid_for_an_hour() {
        let (ticket, now) = (Ticket::new(), SystemTime::now());
        let times = [now - MAX_AGE, now, now + MAX_AGE / 2, now + MAX_AGE * 2];
        assert_eq!(times.map(|time| ticket.is_valid_at(time)), [false, true, true, false]);
    }
}
