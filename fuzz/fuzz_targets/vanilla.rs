#![no_main]

// Not among the library's checks, whose tests do not depend on `hubsave-vanilla`.
#[path = "../checks/vanilla.rs"]
mod vanilla;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    vanilla::check(data);
});
