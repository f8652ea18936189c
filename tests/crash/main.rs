//! Atomicity and durability, on a disk that fails and loses power. See `docs/durability.md`.
//!
//! By default this is a quick slice. For the whole campaign, and its counts:
//!
//! ```text
//! HUBSAVE_CRASH_STATES=1000000 cargo test --release --test crash -- --nocapture
//! ```

mod audit;
mod model;
mod omissions;
mod playthroughs;
mod scenarios;
mod steps;
mod sweeps;
mod tally;
mod turn;
mod work;
mod world;
