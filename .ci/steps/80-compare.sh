#!/usr/bin/env bash
# The comparison is outside the workspace, so the other steps do not see it.
set -euo pipefail
cd benches/compare
cargo fmt --check
cargo clippy --all-targets -- -D warnings
