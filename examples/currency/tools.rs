use schemars::JsonSchema;
use serde::Serialize;
use toolwright::{ToolError, tool};

/// A stand-in for a bank's API: the price of each currency in roubles.
pub struct Bank(&'static [(&'static str, f64)]);

impl Bank {
    /// Made-up sample figures, not real rates.
    pub const SAMPLE: Self = Self(&[("RUB", 1.0), ("USD", 80.0), ("EUR", 92.0), ("CNY", 11.2)]);

    fn roubles(&self, code: &str) -> Result<f64, ToolError> {
        let found = self.0.iter().find(|(known, _)| *known == code);
        found.map(|(_, price)| *price).ok_or_else(|| ToolError::new(format!("no rate for {code}")))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Rate {
    base: String,
    quote: String,
    /// The price of one unit of the base currency.
    rate: f64,
    source: &'static str,
}

/// Today's exchange rate between two currencies.
#[tool(read_only)]
pub async fn get_currency_rate(
    /// ISO 4217 code, such as USD.
    #[arg(pattern = "^[A-Z]{3}$")]
    base: String,
    /// The currency to price it in.
    #[arg(pattern = "^[A-Z]{3}$", default = "RUB")]
    quote: String,
    #[state] bank: &Bank,
) -> Result<Rate, ToolError> {
    let rate = bank.roubles(&base)? / bank.roubles(&quote)?;
    Ok(Rate { base, quote, rate, source: "sample table" })
}
