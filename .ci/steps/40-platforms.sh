#!/usr/bin/env bash
# The library on other machines. Name some of powerpc, windows, apple, android, wasm to run only those.
set -euo pipefail
source .ci/toolchain.sh

# Optimised, because emulation is slow.
library_tests() {
    cargo test -Zbuild-std --config profile.dev.opt-level=1 -p hubsave --lib --tests --target "$1"
}

type_check() {
    use_build_std
    cargo clippy -Zbuild-std -p hubsave --lib --target "$1" -- -D warnings
}

powerpc() {
    use_powerpc
    library_tests powerpc-unknown-linux-gnu
}

windows() {
    use_wine
    library_tests x86_64-pc-windows-gnu
    wineserver -w
}

apple() { type_check aarch64-apple-darwin; }

android() { type_check aarch64-linux-android; }

wasm() {
    use_build_std
    command -v node >/dev/null || apt_install nodejs
    local check=(--manifest-path tests/wasm/Cargo.toml)
    local target=(-Zbuild-std=std,panic_abort --target wasm32-unknown-unknown --target-dir target)
    cargo fmt "${check[@]}" --check
    cargo clippy "${check[@]}" "${target[@]}" -- -D warnings
    cargo build "${check[@]}" "${target[@]}"
    node tests/wasm/run.mjs target/wasm32-unknown-unknown/debug/hubsave-wasm-check.wasm
}

for platform in ${@:-powerpc windows apple android wasm}; do
    echo "-- $platform"
    ("$platform")
done
