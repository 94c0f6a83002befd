//! Both decoders agree on any text, the one-pass decoder takes the simple calls, a repair is always
//! recorded, and a refusal is bounded.
#![no_main]

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use futures_util::FutureExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright::{
    __private::{takes_one_pass, without_one_pass},
    Format, Output, Patch, Registry, tool,
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "t")]
enum Tagged {
    A,
    B {
        n: i8,
        #[serde(default)]
        f: f32,
    },
    C {
        all: Vec<Tagged>,
    },
}

#[derive(Serialize, Deserialize, JsonSchema)]
enum External {
    A,
    B(u128),
    C(u8, String),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Untagged {
    Number(u64),
    Text(String),
    Map(BTreeMap<i16, bool>),
}

/// Answer with what arrived.
#[tool]
#[expect(clippy::too_many_arguments)]
async fn take(
    #[arg(default = 1, max = 9)] n: u8,
    #[arg(max_len = 3)] s: Option<String>,
    t: Option<Tagged>,
    e: Option<External>,
    u: Option<Untagged>,
    set: Option<BTreeSet<char>>,
    v: Option<Value>,
    m: Option<BTreeMap<i16, (f32, String)>>,
    p: Patch<u8>,
) -> Output {
    Output::json((n, s, t, e, u, set, v, m, format!("{p:?}")))
}

static REGISTRIES: LazyLock<[Registry; 3]> = LazyLock::new(|| {
    let direct = Registry::new([take_tool()]).unwrap();
    [direct.clone(), without_one_pass(direct.clone()), direct.repairs(false)]
});

/// Whether a valid call holds only what the one-pass decoder must read: scalars and a set.
fn is_simple(text: &str) -> bool {
    let Ok(Value::Object(members)) = serde_json::from_str(text) else { return false };
    members.keys().all(|key| ["n", "s", "set"].contains(&key.as_str()))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in [Format::Chat, Format::Anthropic, Format::Mcp] {
        let [direct, slow, exact] = REGISTRIES
            .each_ref()
            .map(|registry| registry.call(format, "take", text).now_or_never().unwrap());
        assert_eq!((direct.text(), direct.repairs()), (slow.text(), slow.repairs()));
        assert_eq!(exact.is_error(), direct.is_error() || !direct.repairs().is_empty());
        let in_one_pass = takes_one_pass(&REGISTRIES[0], format, "take", text);
        assert!(in_one_pass || exact.is_error() || !is_simple(text));
        assert!(!direct.is_error() || direct.text().len() < 4000);
    }
});
