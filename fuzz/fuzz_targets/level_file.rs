#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    hubsave_fuzz::level_file::check(data);
});
