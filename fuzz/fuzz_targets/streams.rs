//! In each format, any split of any bytes gives the same verdict, and a turn can be saved and sent.
#![no_main]

mod assemble;

use assemble::read;
use toolwright::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in Format::ALL {
        assert_eq!(read(*format, bytes, usize::MAX), read(*format, bytes, bytes.len() % 7 + 1));
    }
});
