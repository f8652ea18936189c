//! Takes turns between systems, so that a slow moment on the machine falls on all of them.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::workloads::Workload;

const WARM_UP_ROUNDS: u32 = 3;
const ROUNDS: u32 = 500;
/// Even a system that is over its budget runs once in this many rounds.
const LONGEST_REST: u32 = 50;

/// One system doing one workload.
pub trait Trial {
    /// Does it once, and says how long the measured part took.
    fn run(&mut self) -> Result<Duration>;

    /// Checks that what was saved reads back, and says how many bytes it takes.
    fn finish(self: Box<Self>) -> Result<u64>;
}

#[derive(Serialize)]
pub struct Row {
    pub workload: String,
    pub system: &'static str,
    /// The figure to trust on a busy machine.
    #[serde(skip)]
    pub min_us: f64,
    pub p50_us: f64,
    pub p99_us: f64,
    pub bytes_on_disk: u64,
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let start = Instant::now();
    let output = work()?;
    Ok((start.elapsed(), output))
}

/// Runs the trials in a new order each round. A slow one sits rounds out to keep to `budget`.
pub fn interleave(
    workload: Workload,
    mut trials: Vec<(&'static str, Box<dyn Trial>)>,
    budget: Duration,
) -> Result<Vec<Row>> {
    let mut samples = vec![Vec::new(); trials.len()];
    let mut spent = vec![Duration::ZERO; trials.len()];
    let mut order: Vec<usize> = (0..trials.len()).collect();
    let mut rng = fastrand::Rng::with_seed(0);
    for (system, trial) in &mut trials {
        for _ in 0..WARM_UP_ROUNDS {
            trial
                .run()
                .with_context(|| format!("{workload}: {system}"))?;
        }
    }
    for round in 0..ROUNDS {
        rng.shuffle(&mut order);
        for &index in &order {
            if round % LONGEST_REST == 0 || spent[index] < budget * round / ROUNDS {
                let (system, trial) = &mut trials[index];
                let (whole, measured) =
                    timed(|| trial.run()).with_context(|| format!("{workload}: {system}"))?;
                spent[index] += whole;
                samples[index].push(measured);
            }
        }
    }
    let rows = trials.into_iter().zip(samples);
    rows.map(|((system, trial), mut samples)| {
        samples.sort();
        let micros =
            |percent: usize| samples[samples.len() * percent / 100].as_nanos() as f64 / 1e3;
        Ok(Row {
            workload: workload.to_string(),
            system,
            min_us: micros(0),
            p50_us: micros(50),
            p99_us: micros(99),
            bytes_on_disk: trial
                .finish()
                .with_context(|| format!("{workload}: {system}"))?,
        })
    })
    .collect()
}
