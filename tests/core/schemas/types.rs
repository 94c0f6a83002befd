//! A wide set of types, each as the parameter of a tool that answers with what it got.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use toolwright::{Output, Tool, tool};

macro_rules! derived {
    ($($item:item)*) => {$(#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)] $item)*};
}

derived! {
    #[derive(Eq, Hash, PartialOrd, Ord)]
    pub enum Colour { Red, Green }

    #[serde(rename_all = "snake_case")]
    pub enum Speed {
        /// In a week.
        Slow,
        /// By tomorrow.
        Fast,
    }

    /// A postal address.
    pub struct Address {
        /// Street and number.
        street: String,
        flat: Option<u8>,
    }

    pub struct Order {
        /// Where to ship.
        to: Address,
        from: Option<Address>,
        lines: Vec<(String, u16)>,
    }

    pub struct Metres(f64);
    pub struct Nothing;
    pub struct Empty {}
    pub struct Pair(u8, bool);

    pub struct Defaults {
        #[serde(default = "ten")]
        limit: u32,
        #[serde(default)]
        tags: Vec<String>,
        #[serde(default = "some")]
        maybe: Option<u8>,
        #[serde(skip)]
        hidden: u8,
    }

    pub struct Names {
        title: String,
        r#type: u8,
        #[serde(rename = "имя пользователя")]
        user: bool,
        #[serde(rename = "$ref")]
        reference: Option<String>,
        properties: Option<u8>,
    }

    pub struct Bounded {
        #[schemars(range(min = 1, max = 5))]
        stars: u8,
        #[schemars(length(min = 1, max = 3))]
        tags: Vec<bool>,
        #[schemars(pattern("^[a-z]+$"))]
        slug: String,
        #[schemars(email)]
        email: Option<String>,
    }

    pub enum External {
        Dot,
        /// A circle.
        Ring { r: f64 },
        Line(u8, String),
        Name(String),
    }

    #[serde(tag = "kind")]
    pub enum Internal {
        /// Stop now.
        Stop,
        Move { by: i16, #[serde(default)] fast: bool },
        Ship(Address),
        Count { by_id: BTreeMap<u64, u8> },
    }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Unit, One(Option<u8>), Two(u8, String), Many { all: Vec<Colour> } }

    #[serde(untagged)]
    pub enum Untagged { Line(u32), Name(String), List(Vec<bool>), Place(Address), Map(BTreeMap<String, u8>) }

    pub struct FlatStruct { id: u8, #[serde(flatten)] address: Address }
    pub struct FlatEnum { id: u8, #[serde(flatten)] how: Internal }
    pub struct FlatExternal { id: u8, #[serde(flatten)] how: External }
    pub struct FlatTwice { #[serde(flatten)] how: Internal, #[serde(flatten)] what: Adjacent }
    pub struct FlatMap { id: u8, #[serde(flatten)] rest: BTreeMap<String, i32> }
    pub struct FlatAny { id: u8, #[serde(flatten)] rest: BTreeMap<String, Value> }

    #[serde(untagged)]
    pub enum Delete {
        ById { id: u64, #[serde(default = "yes")] dry_run: bool },
        ByGlob { id: String, #[serde(default)] dry_run: bool },
    }

    /// A folder.
    pub struct Dir {
        name: String,
        /// What is inside.
        kids: Vec<Dir>,
    }
    pub struct Chain { n: u8, next: Option<Box<Chain>> }
    pub struct Trie { edges: BTreeMap<String, Trie> }
    pub enum Expr { Number(i8), Not(Box<Expr>), Add(Box<Expr>, Box<Expr>) }
}

fn ten() -> u32 {
    10
}

fn yes() -> bool {
    true
}

fn some() -> Option<u8> {
    Some(3)
}

pub struct Case {
    pub rust: &'static str,
    pub tool: Tool,
    /// What schemars alone makes of the type.
    pub derived: Value,
    /// The JSON as plain serde reads it and writes it again, if it does.
    pub through_serde: fn(&Value) -> Option<Value>,
    pub same: fn(&str, &str) -> bool,
}

fn case<T: Serialize + DeserializeOwned + JsonSchema + PartialEq>(
    rust: &'static str,
    tool: Tool,
) -> Case {
    Case {
        rust,
        tool,
        derived: schemars::schema_for!(T).to_value(),
        through_serde: |value| {
            serde_json::to_value(serde_json::from_str::<T>(&value.to_string()).ok()?).ok()
        },
        same: |a, b| {
            serde_json::from_str::<T>(a)
                .ok()
                .is_some_and(|a| Some(a) == serde_json::from_str(b).ok())
        },
    }
}

macro_rules! cases {
    ($($ty:ty),* $(,)?) => {vec![$({
        /// Take a value.
        #[tool]
        async fn take(value: $ty) -> Output { Output::json(value) }
        case::<$ty>(stringify!($ty), take_tool())
    }),*]};
}

pub fn all() -> Vec<Case> {
    cases![
        bool, u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, usize, std::num::NonZeroU8, Option<std::num::NonZeroI32>, f32, f64, char,
        String, (), Option<u8>, Option<Colour>, Option<Address>, Option<Internal>, Option<Value>,
        Vec<Option<String>>, VecDeque<Vec<u8>>, [u8; 3], BTreeSet<i16>, HashSet<Colour>, (u32, u32),
        (i64, String), Vec<(Option<bool>, (u8, String))>, HashMap<String, String>, BTreeMap<i64, bool>,
        HashMap<Colour, u8>, BTreeMap<String, BTreeMap<String, Vec<Address>>>, Value,
        serde_json::Map<String, Value>, Vec<Value>, Colour, Speed, Address, Order, Metres, Nothing, Empty,
        Pair, Defaults, Names, Bounded, External, Internal, Adjacent, Untagged, Vec<Internal>,
        BTreeMap<String, External>, Result<u8, String>, std::ops::Range<u8>, std::time::Duration,
        std::net::IpAddr, std::path::PathBuf, FlatStruct, FlatEnum, FlatExternal, FlatTwice, FlatMap, FlatAny,
        Delete, Vec<Delete>, rust_decimal::Decimal, bigdecimal::BigDecimal, Dir, Chain, Trie, Expr, chrono::NaiveDate, chrono::NaiveTime, chrono::NaiveDateTime,
        chrono::DateTime<chrono::Utc>, chrono::Weekday, jiff::Timestamp, jiff::civil::Date,
        jiff::civil::DateTime, jiff::SignedDuration, uuid::Uuid, url::Url,
    ]
}
