#!/usr/bin/env bash
# The C and C++ binding, beyond `cargo test`: memory checks, the installed package, and PowerPC.
set -euo pipefail
source .ci/toolchain.sh
apt_install cmake g++ make pkg-config valgrind
checkout=$PWD
target=${CARGO_TARGET_DIR:-$checkout/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "-- the examples under valgrind"
RUNNER="valgrind -q --error-exitcode=9 --leak-check=full --show-possibly-lost=no --errors-for-leak-kinds=definite,indirect" \
    crates/c/examples/run.sh | grep -v '^state'

echo "-- the header, and the test programs under AddressSanitizer"
CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all" cargo test -q -p hubsave-c

echo "-- a project outside the checkout, against an install that has been moved"
cmake -S crates/c -B "$work/build" -DHUBSAVE_PROFILE=dev -DHUBSAVE_TARGET_DIR="$target" \
    -DCMAKE_INSTALL_LIBDIR=lib >/dev/null
cmake --build "$work/build"
cmake --install "$work/build" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/prefix"

mkdir "$work/engine"
cp crates/c/examples/{hub.c,composer.cpp} crates/c/tests/engine/CMakeLists.txt "$work/engine"
cd "$work/engine"
cmake -B installed -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake -B vendored -DCHECKOUT="$checkout" -DHUBSAVE_PROFILE=dev -DHUBSAVE_TARGET_DIR="$target" >/dev/null
for build in installed vendored; do
    cmake --build $build >/dev/null
    for example in hub composer; do $build/$example play "$build/$example-saves" >/dev/null; done
done
ldd installed/composer | grep "$work/prefix/lib/libhubsave.so"

export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
cc hub.c $(pkg-config --cflags --libs hubsave) -o shared
LD_LIBRARY_PATH=$work/prefix/lib ./shared play shared-saves >/dev/null
cc hub.c $(pkg-config --static --cflags --libs hubsave | sed 's/-lhubsave/-l:libhubsave.a/') -o static
./static play static-saves >/dev/null

echo "-- saves cross between PowerPC and this machine"
cd "$checkout"
use_powerpc
cargo build -q -p hubsave-c -Zbuild-std --target powerpc-unknown-linux-gnu
link=(-Icrates/c/include "$target/powerpc-unknown-linux-gnu/debug/libhubsave.a" -lpthread -ldl -lm)
powerpc-linux-gnu-gcc crates/c/examples/hub.c "${link[@]}" -o "$work/hub"
powerpc-linux-gnu-g++ -std=c++17 crates/c/examples/composer.cpp "${link[@]}" -o "$work/composer"
powerpc-linux-gnu-gcc crates/c/tests/c/archive.c "${link[@]}" -o "$work/archive"
cd "$work"
powerpc() { $CARGO_TARGET_POWERPC_UNKNOWN_LINUX_GNU_RUNNER "./$1" "${@:2}"; }
native() { "engine/installed/$1" "${@:2}"; }
powerpc archive
for example in hub composer; do
    for machines in "powerpc native" "native powerpc"; do
        read -r writer reader <<<"$machines"
        $writer $example play "$example-by-$writer" | grep '^state' >played
        $reader $example resume "$example-by-$writer" | grep '^state' >resumed
        diff played resumed
        echo "$example: $reader goes on from $writer's save"
    done
done
