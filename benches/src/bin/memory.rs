//! Peak memory of one call, and of agents. A program of its own, since counting allocations slows them.

use anyhow::Result;
use toolwright_benches::{
    agents::{Agents, LOADS, Server},
    contenders::{Contenders, NAMES},
    dispatch::{Dispatchers, responses},
    work::workloads,
};

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    println!("| Peak memory of `dispatch` and `into_messages` | Over no copies |\n|---|---|");
    let dispatchers = Dispatchers::new()?;
    for response in responses().iter().filter(|response| response.body.len() > 10_000) {
        let answer = async |who| dispatchers.answer(who, &response.body, 1).await.map(drop);
        answer(1).await?;
        let ratio = peak_bytes(answer(1)).await? / peak_bytes(answer(2)).await?;
        println!("| {} | {ratio:.2} |", response.title);
    }

    println!(
        "\n| Peak memory, over hand-written | {} |\n|---|---|---|---|",
        NAMES[1..].join(" | ")
    );
    for work in workloads().iter().filter(|work| work.arguments.len() > 10_000) {
        let contenders = Contenders::new(work.setup)?;
        let mut peaks = Vec::new();
        for who in 0..NAMES.len() {
            let call = || contenders.call(who, work.tool, &work.arguments, 1, |_| ());
            call().await?;
            peaks.push(peak_bytes(call()).await?);
        }
        let ratios: String =
            peaks[1..].iter().map(|peak| format!(" {:.2} |", peak / peaks[0])).collect();
        println!("| {} |{ratios}", work.title);
    }

    println!("\n| Peak memory for each step | toolwright | rig | Ratio |\n|---|---|---|---|");
    let server = Server::start()?;
    for load in LOADS {
        let agents = Agents::new(&server, load).await?;
        let for_each_step = |bytes: f64| bytes / 1024.0 / load.all_steps();
        let ours = for_each_step(peak_bytes(agents.run(0)).await?);
        let rigs = for_each_step(peak_bytes(agents.run(1)).await?);
        println!("| {} | {ours:.1} KiB | {rigs:.1} KiB | {:.2} |", load.title, ours / rigs);
    }
    Ok(())
}

async fn peak_bytes(work: impl Future<Output = Result<()>>) -> Result<f64> {
    let before = MEMORY.current_usage();
    MEMORY.reset_peak_usage();
    Box::pin(work).await?;
    Ok((MEMORY.peak_usage() - before) as f64)
}
