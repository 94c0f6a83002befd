//! Fingerprints and random keys.

/// Bytes from the operating system's randomness.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    // Keys that can repeat would make two payments look like one, so there is no weaker fallback.
    getrandom::fill(&mut bytes).expect("the operating system gives no randomness");
    bytes
}

/// Twenty random ASCII letters and digits.
pub(crate) fn random_key() -> String {
    const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    random::<20>().iter().map(|byte| char::from(ALPHABET[usize::from(byte % 62)])).collect()
}
