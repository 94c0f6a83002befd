//! Peak memory of one call. A program of its own, since counting allocations slows them.

use toolwright_benches::{
    contenders::{Contenders, NAMES},
    work::workloads,
};

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let contenders = Contenders::new()?;
    println!("| Peak memory, over hand-written | {} |\n|---|---|---|---|", NAMES[1..].join(" | "));
    for work in workloads().iter().filter(|work| work.title.starts_with("10,000")) {
        let mut peaks = Vec::new();
        for who in 0..NAMES.len() {
            let before = MEMORY.current_usage();
            MEMORY.reset_peak_usage();
            contenders.call(who, work.tool, &work.arguments, 1, |_| ()).await?;
            peaks.push((MEMORY.peak_usage() - before) as f64);
        }
        let ratios: String =
            peaks[1..].iter().map(|peak| format!(" {:.2} |", peak / peaks[0])).collect();
        println!("| {} |{ratios}", work.title);
    }
    Ok(())
}
