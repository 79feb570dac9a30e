//! Scanning text sixteen bytes at a time, in a form that compiles to vector instructions.

/// The first place from `at` whose byte is not `wanted`, or the end. It is fast if `wanted` has no branch or table.
#[inline(always)]
pub fn skip_while(bytes: &[u8], mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    while let Some(chunk) = bytes[at..].first_chunk::<16>() {
        let mut stops = [0; 16];
        for lane in 0..16 {
            stops[lane] = if wanted(chunk[lane]) { 0 } else { u8::MAX };
        }
        let skipped = u128::from_le_bytes(stops).trailing_zeros() as usize / 8;
        at += skipped;
        if skipped < 16 {
            return at;
        }
    }
    skip_tail(bytes, at, wanted)
}

#[cold]
fn skip_tail(bytes: &[u8], at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| wanted(byte)).count()
}

/// Whether a byte is an ASCII letter, a digit or an underscore.
#[inline(always)]
pub fn is_name_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}
