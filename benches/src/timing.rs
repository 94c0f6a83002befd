use std::time::{Duration, Instant};

use anyhow::Result;

const ROUNDS: usize = 61;
const BATCH: Duration = Duration::from_millis(8);

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Times `run(contender, repetitions)` for each contender in turn, round after round, because a
/// machine's speed drifts. Gives the first one's seconds, and each one's median ratio to it.
pub async fn interleaved(
    contenders: usize,
    run: impl AsyncFn(usize, usize) -> Result<()>,
) -> Result<(f64, Vec<f64>)> {
    let time = async |who, times: usize| {
        let start = Instant::now();
        run(who, times).await.map(|()| start.elapsed().as_secs_f64() / times as f64)
    };
    let mut batches = Vec::new();
    for who in 0..contenders {
        time(who, 1).await?;
        batches.push((BATCH.as_secs_f64() / time(who, 2).await?).ceil() as usize);
    }
    let mut rounds = vec![vec![0.0; contenders]; ROUNDS];
    for (number, round) in rounds.iter_mut().enumerate() {
        for who in (0..contenders).map(|place| (place + number) % contenders) {
            round[who] = time(who, batches[who]).await?;
        }
    }
    let ratio = |who: usize| median(rounds.iter().map(|round| round[who] / round[0]).collect());
    Ok((
        median(rounds.iter().map(|round| round[0]).collect()),
        (0..contenders).map(ratio).collect(),
    ))
}
