use chrono::{Datelike, NaiveDate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolwright::tool;

#[derive(Serialize, JsonSchema)]
pub struct Forecast {
    celsius: i32,
    rain: bool,
    source: &'static str,
}

/// The weather forecast for a city on one day.
#[tool(read_only, tags = ["travel"])]
pub async fn get_weather(
    /// The city's name in English.
    #[arg(min_len = 1)]
    city: &str,
    date: NaiveDate,
) -> Forecast {
    let celsius = 24 - 3 * (date.month() as i32 - 7).abs();
    Forecast { celsius, rain: city.len().is_multiple_of(5), source: "made-up sample" }
}

#[derive(Deserialize, JsonSchema)]
pub struct Guest {
    /// The full name, as in the passport.
    name: String,
    /// Where the confirmation goes.
    #[schemars(email)]
    email: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Room {
    /// One bed.
    Standard,
    /// A bedroom and a living room.
    Suite,
}

/// Book a hotel room.
#[tool(tags = ["travel"])]
pub async fn book_hotel(
    city: &str,
    /// The day of arrival.
    check_in: NaiveDate,
    /// The day of departure.
    check_out: NaiveDate,
    #[arg(min_len = 1, max_len = 4)] guests: &[Guest],
    #[arg(default = Room::Standard)] room: Room,
) -> anyhow::Result<String> {
    let nights = (check_out - check_in).num_days();
    anyhow::ensure!(nights > 0, "check_out must be after check_in");
    let describe = |guest: &Guest| match &guest.email {
        Some(email) => format!("{} <{email}>", guest.name),
        None => guest.name.clone(),
    };
    let guests = guests.iter().map(describe).collect::<Vec<_>>().join(", ");
    Ok(format!("Sample booking: {room:?} room in {city} for {nights} nights, for {guests}."))
}
