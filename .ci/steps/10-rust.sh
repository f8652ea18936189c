#!/usr/bin/env bash
# Formatting, lints, docs and the README's commands.
set -euo pipefail
cargo fmt --all --check
cargo check --workspace --all-targets --locked
cargo clippy --workspace --all-targets --locked -- -D warnings
cargo test --workspace
cargo run --example hub
cargo run --example upgrade
RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps

# Files that claim huge sizes, with the heap capped at 256 MiB.
cargo test --workspace --test promises \
    --config "target.'cfg(unix)'.runner=['prlimit', '--data=268435456']" -- claims_a_huge_size
