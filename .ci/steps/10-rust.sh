#!/usr/bin/env bash
# Formatting, lints, docs and the README's commands.
set -euo pipefail
cargo fmt --all --check
cargo check --workspace --all-targets --locked
cargo clippy --workspace --all-targets --locked -- -D warnings
cargo test --workspace
