//! Thirty model-written tools of the usual kinds, each declared once for both libraries.
#![expect(dead_code, unused_variables, reason = "only their definitions are measured")]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Celsius,
    Fahrenheit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    /// Within a month.
    Low,
    /// Within a week.
    Normal,
    /// Today.
    Urgent,
}

#[derive(Deserialize, JsonSchema)]
pub struct Address {
    /// Street and number.
    street: String,
    city: String,
    /// ISO 3166 code.
    country: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Line {
    /// The product's code.
    sku: String,
    quantity: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "method", rename_all = "lowercase")]
pub enum Payment {
    /// A saved card.
    Card { token: String },
    /// A bank transfer.
    Transfer { iban: String },
}

macro_rules! typical {
    ($($unit:ident $name:ident $about:literal ($($param:ident: $ty:ty = $doc:literal),*);)*) => {
        mod ours {
            use super::*;
            $(#[doc = $about] #[toolwright::tool] pub async fn $name($(#[doc = $doc] $param: $ty),*) {})*

            pub fn all() -> Result<toolwright::Registry, toolwright::Error> {
                toolwright::collect!()
            }
        }

        mod in_rig {
            use super::*;
            $(
                #[doc = $about]
                #[rig::rig_tool]
                pub async fn $name($(#[doc = $doc] $param: $ty),*) -> Result<(), rig::tool::ToolExecutionError> { Ok(()) }
            )*
        }

        pub use ours::all as registry;

        pub fn tool_set() -> rig::tool::ToolSet {
            let mut set = rig::tool::ToolSet::default();
            $(set.add_tool(in_rig::$unit);)*
            set
        }
    };
}

typical! {
    GetWeather get_weather "Today's weather in a city." (city: String = "The city's name.", unit: Option<Unit> = "The unit of temperature.");
    GetForecast get_forecast "The forecast for the coming days." (latitude: f64 = "Degrees north.", longitude: f64 = "Degrees east.", days: u8 = "How many days.");
    GetRate get_rate "The exchange rate of two currencies." (base: String = "ISO 4217 code.", quote: String = "The currency to price it in.");
    GetTime get_time "The current time in UTC." ();
    SearchWeb search_web "Search the web." (query: String = "What to look for.", limit: Option<u32> = "The most results to give.");
    FetchPage fetch_page "Download a page as text." (url: String = "The page's address.");
    ReadFile read_file "Read lines of a file." (path: String = "Relative to the project.", offset: Option<usize> = "The first line.", limit: Option<usize> = "How many lines.");
    WriteFile write_file "Create or replace a file." (path: String = "Relative to the project.", text: String = "The new content.");
    EditFile edit_file "Replace text in a file." (path: String = "Relative to the project.", old: String = "The text to find.", new: String = "What to put there.", all: bool = "Replace every match.");
    ListFolder list_folder "List a folder." (path: String = "Relative to the project.", recursive: bool = "Include subfolders.");
    RunCommand run_command "Run a program." (program: String = "Its name.", arguments: Vec<String> = "Its arguments.", seconds: Option<u64> = "The time limit.");
    RunQuery run_query "Run a read-only SQL query." (sql: String = "One statement.", parameters: Vec<String> = "The values of its placeholders.");
    SendEmail send_email "Send an email." (to: Vec<String> = "The recipients.", subject: String = "One line.", body: String = "Plain text.", copy: Option<Vec<String>> = "Who gets a copy.");
    PostMessage post_message "Post to a chat channel." (channel: String = "The channel's name.", text: String = "Markdown.", thread: Option<String> = "The message to reply to.");
    CreateEvent create_event "Put an event in the calendar." (title: String = "What it is.", start: String = "RFC 3339.", minutes: u32 = "How long it lasts.", guests: Vec<String> = "Whom to invite.");
    ListEvents list_events "The events between two days." (from: String = "The first day.", to: String = "The last day.");
    CancelEvent cancel_event "Cancel an event." (id: String = "The event's id.", notify: bool = "Tell the guests.");
    CreateTicket create_ticket "Open a support ticket." (title: String = "A summary.", priority: Priority = "How soon it matters.", tags: Vec<String> = "Labels for it.");
    UpdateTicket update_ticket "Change a ticket." (id: u64 = "The ticket's number.", priority: Option<Priority> = "The new priority.", assignee: Option<String> = "Who takes it.");
    CloseTicket close_ticket "Close a ticket." (id: u64 = "The ticket's number.", reason: String = "Why it is closed.");
    FindCustomer find_customer "Find a customer." (email: Option<String> = "Their address.", phone: Option<String> = "Their number.");
    SetAddress set_address "Change where a customer lives." (customer: u64 = "The customer's number.", address: Address = "The new address.");
    PlaceOrder place_order "Place an order." (lines: Vec<Line> = "What to buy.", ship_to: Address = "Where to send it.", payment: Payment = "How to pay.");
    TrackOrder track_order "Where an order is." (order: String = "The order's code.");
    RefundOrder refund_order "Pay an order back." (order: String = "The order's code.", cents: Option<i64> = "The amount, if not all.");
    SetLabels set_labels "Label a server." (server: String = "Its name.", labels: BTreeMap<String, String> = "The labels to set.");
    ScaleService scale_service "Set a service's size." (service: String = "Its name.", replicas: u16 = "How many copies.");
    Translate translate "Translate a text." (text: String = "The original.", language: String = "The language wanted.");
    ConvertUnits convert_units "Convert a quantity." (value: f64 = "The amount.", from: String = "Its unit.", to: String = "The unit wanted.");
    SaveNote save_note "Remember something." (text: String = "What to keep.", pinned: Option<bool> = "Show it first.");
}
