//! Repeats one call, for a profiler: `profile CONTENDER WORKLOAD TIMES`, each a number.

use anyhow::{Context, Result, bail};
use toolwright_benches::{contenders::Contenders, work::workloads};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let numbers: Vec<usize> =
        std::env::args().skip(1).map(|text| text.parse()).collect::<Result<_, _>>()?;
    let [who, which, times] = numbers[..] else {
        bail!("give a contender, a workload and a count")
    };
    let work = workloads().into_iter().nth(which).context("no such workload")?;
    let read = |text: &str| _ = std::hint::black_box(text);
    Contenders::new(work.setup)?.call(who, work.tool, &work.arguments, times, read).await
}
