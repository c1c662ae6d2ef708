#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| clarify_fuzz::baseline(input));
