//! The measurements of docs/testing.md and docs/many-users.md. Run them under `../shared/local-model/serve`.

mod choices;
mod feedback;
mod leaderboard;
mod slips;

use anyhow::{Context, bail};
use toolwright::Model;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let Some(measurement) = arguments.first().filter(|first| !first.starts_with('-')) else {
        eprintln!(
            "Name a measurement: `choices`, or `leaderboard` or `feedback` with a first case, 0 or 1."
        );
        return Ok(());
    };
    let offset = arguments.get(1).map_or(Ok(0), |offset| offset.parse())?;
    let url = std::env::var("LOCAL_MODEL_URL").context("LOCAL_MODEL_URL is not set")?;
    let model = Model::chat("local").base_url(format!("{url}/v1")).temperature(0.0);
    match measurement.as_str() {
        "leaderboard" => leaderboard::measure(model, offset).await,
        "choices" => choices::measure(model).await,
        "feedback" => feedback::measure(model, offset).await,
        other => bail!("no measurement is named {other}"),
    }
}
