//! Scanning text many bytes at a time, in a form that compiles to vector instructions.
//!
//! Each function is fast if its test of a byte has no branch or table. None asks the processor what it can do, as the
//! `memchr` crate does: in a virtual machine that takes a fiftieth of a small command.

/// A bit for each byte that passes a test, from the lowest. `N` is 16, 32, 48 or 64.
#[inline(always)]
pub fn mask_of<const N: usize>(bytes: &[u8; N], test: impl Fn(u8) -> bool) -> u64 {
    // A loop over the chunks would not be unrolled.
    let (chunks, test) = (bytes.as_chunks().0, &test);
    mask_at(chunks, 0, test) | mask_at(chunks, 1, test) | mask_at(chunks, 2, test) | mask_at(chunks, 3, test)
}

#[inline(always)]
fn mask_at(chunks: &[[u8; 16]], index: usize, test: &impl Fn(u8) -> bool) -> u64 {
    let Some(chunk) = chunks.get(index) else { return 0 };
    let mut lanes = [0; 16];
    for lane in 0..16 {
        lanes[lane] = if test(chunk[lane]) { u8::MAX } else { 0 };
    }
    u64::from(wide::u8x16::from_array(lanes).to_bitmask()) << (16 * index)
}

/// The first place from `at` whose byte is not `wanted`, or the end.
#[inline(always)]
pub fn skip_while(bytes: &[u8], at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    skip_by::<16>(bytes, at, wanted)
}

/// As [`skip_while`], for a place that is usually most of a line away.
#[inline(always)]
pub fn skip_far_while(bytes: &[u8], at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    skip_by::<64>(bytes, at, wanted)
}

/// Each place whose byte is `wanted`.
#[inline(always)]
pub fn places_of(bytes: &[u8], wanted: impl Fn(u8) -> bool) -> impl Iterator<Item = usize> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let found = Some(skip_while(bytes, next, |byte| !wanted(byte))).filter(|&found| found < bytes.len())?;
        next = found + 1;
        Some(found)
    })
}

#[inline(always)]
fn skip_by<const N: usize>(bytes: &[u8], mut at: usize, wanted: impl Fn(u8) -> bool) -> usize {
    while let Some(chunk) = bytes[at..].first_chunk::<N>() {
        match mask_of(chunk, |byte| !wanted(byte)) {
            0 => at += N,
            stops => return at + stops.trailing_zeros() as usize,
        }
    }
    skip_tail(bytes, at, &wanted)
}

#[cold]
#[inline(never)]
fn skip_tail(bytes: &[u8], at: usize, wanted: &dyn Fn(u8) -> bool) -> usize {
    at + bytes[at..].iter().take_while(|&&byte| wanted(byte)).count()
}

#[inline(always)]
pub fn is_line_break(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

/// Whether a byte is an ASCII letter, a digit or an underscore.
#[inline(always)]
pub fn is_name_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}
