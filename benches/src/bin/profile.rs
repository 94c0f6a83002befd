//! Repeats one row of a section, for a profiler: `profile dispatch|calls CONTENDER ROW TIMES`.

use anyhow::{Context, Result, bail};
use toolwright_benches::{
    contenders::Contenders,
    dispatch::{Dispatchers, responses},
    work::workloads,
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let section = arguments.next().unwrap_or_default();
    let numbers: Vec<usize> = arguments.map(|text| text.parse()).collect::<Result<_, _>>()?;
    match (section.as_str(), &numbers[..]) {
        ("dispatch", &[who, row, times]) => {
            let response = responses().into_iter().nth(row).context("no such row")?;
            Dispatchers::new()?.answer(who, &response.body, times).await.map(drop)
        }
        ("calls", &[who, row, times]) => {
            let work = workloads().into_iter().nth(row).context("no such row")?;
            let read = |text: &str| _ = std::hint::black_box(text);
            Contenders::new(work.setup)?.call(who, work.tool, &work.arguments, times, read).await
        }
        _ => bail!("give `dispatch` or `calls`, a contender, a row and a count"),
    }
}
