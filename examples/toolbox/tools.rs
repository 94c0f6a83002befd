#[path = "../assistant/tools.rs"]
mod assistant;
#[path = "../currency/tools.rs"]
mod currency;
#[path = "../travel/tools.rs"]
mod travel;

use toolwright::{Error, Registry};

/// The tools of the examples `currency`, `travel` and `assistant`.
pub fn registry() -> Result<Registry, Error> {
    let registry = Registry::new([
        currency::get_currency_rate_tool(),
        travel::get_weather_tool(),
        travel::book_hotel_tool(),
        assistant::create_event_tool(),
        assistant::send_email_tool(),
    ])?;
    Ok(registry
        .with_state(currency::Bank::SAMPLE)
        .with_state(assistant::Folder("assistant-data".into())))
}
