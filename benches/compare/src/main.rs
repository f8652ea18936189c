//! Measures hubsave beside what an engine would otherwise use.

mod codecs;
#[path = "../../common/records.rs"]
mod records;
mod systems;
mod timing;
mod workloads;
mod world;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use workloads::Workload;

/// Runs the systems in turn on a real filesystem, and checks that each reads back what it saved.
#[derive(Parser)]
struct Options {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// Where to save. It should be on the disk that you want to measure
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/target"))]
    dir: PathBuf,
    /// Measure only this system; may be repeated
    #[arg(long = "system", value_name = "SYSTEM")]
    systems: Vec<String>,
    /// The time that each system may spend on each workload
    #[arg(long, default_value_t = 1000)]
    millis: u64,
    /// Be the new process of the `load` workload
    #[arg(long, hide = true)]
    load_once: bool,
    /// What to measure; everything by default
    #[arg(value_name = "WORKLOAD")]
    workloads: Vec<Workload>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.load_once {
        let system = options.systems.first().context("no system to load")?;
        return workloads::load_once(system, &options.dir);
    }
    let workloads = match &options.workloads[..] {
        [] => Workload::value_variants(),
        chosen => chosen,
    };
    std::fs::create_dir_all(&options.dir)?;
    let mut out = std::io::stdout();
    for &workload in workloads {
        let scratch = tempfile::tempdir_in(&options.dir)?;
        let mut names = workload.systems();
        names
            .retain(|name| options.systems.is_empty() || options.systems.iter().any(|s| s == name));
        anyhow::ensure!(!names.is_empty(), "{workload} has no such system");
        let trials = names.into_iter().map(|name| {
            let trial = workload.trial(name, &scratch.path().join(name));
            Ok((name, trial.with_context(|| format!("{workload}: {name}"))?))
        });
        let budget = Duration::from_millis(options.millis);
        let rows = timing::interleave(workload, trials.collect::<Result<_>>()?, budget)?;
        if options.json {
            for row in &rows {
                writeln!(out, "{}", serde_json::to_string(row)?)?;
            }
        } else {
            write_table(&mut out, workload, &rows)?;
        }
    }
    Ok(())
}

fn write_table(out: &mut impl Write, workload: Workload, rows: &[timing::Row]) -> Result<()> {
    let title = workload.to_string();
    writeln!(
        out,
        "{title:<26}{:>10}{:>12}{:>12}{:>9}{:>15}",
        "min µs", "p50 µs", "p99 µs", "ratio", "bytes on disk"
    )?;
    for row in rows {
        let ratio = row.p50_us / rows[0].p50_us;
        writeln!(
            out,
            "  {:<24}{:>10.1}{:>12.1}{:>12.1}{ratio:>9.2}{:>15}",
            row.system, row.min_us, row.p50_us, row.p99_us, row.bytes_on_disk
        )?;
    }
    Ok(())
}
