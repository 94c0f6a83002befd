//! Tools whose futures, state and instances are neither `Send` nor `Sync`.

use std::{cell::RefCell, rc::Rc};

use futures_util::{Stream, StreamExt, stream};
use js_sys::{Function, Promise};
use schemars::JsonSchema;
use serde::Deserialize;
use toolwright::{Call, tool};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

/// A JavaScript function from a string to a promise of one.
#[derive(Clone)]
pub struct Host(pub Rc<Function>);

impl Host {
    pub async fn ask(&self, question: &str) -> String {
        let promise = self.0.call1(&JsValue::NULL, &question.into()).unwrap();
        JsFuture::from(Promise::from(promise)).await.unwrap().as_string().unwrap()
    }
}

/// Ask the host.
#[tool]
pub async fn ask(question: &str, #[state] host: &Host) -> String {
    host.ask(question).await
}

/// Ask the host several times.
#[tool]
pub async fn ask_each(questions: Vec<String>, #[state] host: &Host) -> impl Stream<Item = String> {
    stream::iter(questions).then(async |question| host.ask(&question).await)
}

/// Add two numbers.
#[tool]
pub fn add(a: usize, #[arg(max = 10)] b: usize) -> usize {
    a + b
}

/// Give the call's key.
#[tool]
pub fn key<S>(#[state] call: &Call, #[state] _any: &S) -> String {
    call.key().to_owned()
}

#[derive(Deserialize, JsonSchema)]
pub struct Route {
    from: Port,
    to: Port,
}

/// It panics on any list that its schema refuses, and on a made-up string.
#[derive(JsonSchema)]
#[schemars(transparent)]
struct Port(#[schemars(with = "Vec<String>", length(min = 1))] u16);

impl<'de> Deserialize<'de> for Port {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::<String>::deserialize(deserializer)?[0].parse().unwrap()))
    }
}

/// Forward a port.
#[tool]
pub fn forward(route: Route) -> [u16; 2] {
    [route.from.0, route.to.0]
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind")]
pub enum Chain {
    Link { next: Option<Box<Chain>> },
    End,
}

/// Count the links.
#[tool]
pub fn count(chain: Chain) -> usize {
    match chain {
        Chain::Link { next } => 1 + next.map_or(0, |next| count(*next)),
        Chain::End => 0,
    }
}

pub struct Notes(pub Host, pub RefCell<Vec<String>>);

#[tool]
impl Notes {
    /// Keep a note.
    #[tool(confirm_if = Self::is_long, preview = Self::describe)]
    fn note(&self, text: String) -> usize {
        self.1.borrow_mut().push(text);
        self.1.borrow().len()
    }

    fn is_long(&self, text: &str) -> bool {
        text.len() > 3
    }

    async fn describe(&self, text: &str) -> String {
        self.0.ask(text).await
    }
}

#[tool]
pub trait Echo {
    /// Repeat a word.
    #[tool]
    async fn echo(&self, word: &str) -> String;
}

impl Echo for Host {
    async fn echo(&self, word: &str) -> String {
        self.ask(word).await
    }
}
