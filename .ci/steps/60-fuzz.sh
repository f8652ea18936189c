#!/usr/bin/env bash
# Runs every fuzz target from its seeds, for FUZZ_SECONDS each, within 256 MiB.
set -euo pipefail
source .ci/toolchain.sh
cargo fmt --manifest-path fuzz/Cargo.toml --check
cargo clippy --manifest-path fuzz/Cargo.toml --all-targets -- -D warnings
use_cargo_fuzz
# The parsers are safe Rust, so a sanitizer would only slow them.
cargo fuzz build --sanitizer none --debug-assertions --codegen-units 16
for target in ${FUZZ_TARGETS:-$(cargo fuzz list)}; do
    mkdir -p "fuzz/corpus/$target"
    echo "-- $target"
    cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 \
        "$target" "fuzz/corpus/$target" "fuzz/seeds/$target" -- \
        -max_total_time="${FUZZ_SECONDS:-10}" -max_len=8192 -timeout=20 \
        -rss_limit_mb=256 -malloc_limit_mb=256 -verbosity=0 -print_funcs=0 -print_final_stats=1
done
