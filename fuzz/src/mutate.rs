//! Mutations that know an input's shape. Changes to single bytes rarely get past a parser's first checks.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: [u64; 18] =
    [0, 1, 2, 3, 4, 5, 8, 16, 32, 64, 255, 65536, 1 << 30, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 63, u64::MAX];

/// The signature of libFuzzer's custom mutators, without the buffer's handling.
pub type Mutation = fn(&mut Vec<u8>, &mut Rng) -> Option<()>;

/// Applies a mutation, or now and then one of libFuzzer's own.
pub fn with(mutation: Mutation, data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let (mut rng, mut changed) = (Rng::with_seed(seed.into()), data[..size].to_vec());
    if rng.u8(..6) == 0 || mutation(&mut changed, &mut rng).is_none() || changed.len() > max_size {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    data[..changed.len()].copy_from_slice(&changed);
    changed.len()
}

/// Swaps a word, a number or an operator for another of the text's, or moves lines or runs of tokens.
pub fn text(text: &mut Vec<u8>, rng: &mut Rng) -> Option<()> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let by_lines = rng.u8(..4) == 0;
    let mut pieces = pieces(text, |a, b| if by_lines { *a != b'\n' } else { is_word(a) && is_word(b) });
    pieces.retain(|piece| !text[piece.clone()].trim_ascii().is_empty());
    if by_lines || rng.u8(..6) == 0 {
        return rearrange(text, &pieces, rng);
    }
    // A piece's class is its first byte's, and its sigil if it has one.
    let class = |piece: &Range<usize>| {
        let sigil = text[..piece.start].last().filter(|byte| b"%@!.".contains(byte));
        (sigil.copied(), is_word(&text[piece.start]), text[piece.start].is_ascii_digit())
    };
    let words_only = rng.u8(..5) != 0;
    pieces.retain(|piece| class(piece).1 == words_only);
    let old = rng.choice(&pieces)?.clone();
    let new = if class(&old).2 && rng.bool() {
        rng.choice(NUMBERS)?.to_string().into_bytes()
    } else {
        pieces.retain(|piece| class(piece) == class(&old));
        text[rng.choice(pieces)?].to_vec()
    };
    text.splice(old, new);
    Some(())
}

/// Changes an operand or an opcode, or moves whole instructions.
pub fn spirv(bytes: &mut Vec<u8>, rng: &mut Rng) -> Option<()> {
    let words = chiaro_spirv_words::to_words(bytes).ok()?;
    let (mut instructions, mut at) = (Vec::new(), chiaro_spirv_words::HEADER_WORDS);
    while let Some(count) = words.get(at).map(|first| *first as usize >> 16).filter(|&n| n > 0 && at + n <= words.len())
    {
        instructions.push(4 * at..4 * (at + count));
        at += count;
    }
    if rng.u8(..4) == 0 {
        return rearrange(bytes, &instructions, rng);
    }
    let chosen = rng.choice(&instructions)?;
    let at = rng.usize(chosen.start / 4..chosen.end / 4);
    let word = match rng.u8(..4) {
        _ if 4 * at == chosen.start => words[at] & 0xffff_0000 | words[at].wrapping_add_signed(rng.i32(-8..9)) & 0xffff,
        0 => rng.choice(NUMBERS)? as u32,
        1 => words[at].wrapping_add_signed(rng.i32(-3..4)),
        _ => rng.u32(..words[3].max(1)),
    };
    bytes[4 * at..][..4].copy_from_slice(&word.to_le_bytes());
    Some(())
}

/// Flips a few neighbouring bits. Bitcode is not aligned to bytes, and a container's sizes stay right.
pub fn bits(bytes: &mut Vec<u8>, rng: &mut Rng) -> Option<()> {
    let at = rng.choice(0..bytes.len().checked_sub(1)?)?;
    let mask = (if rng.bool() { 1 } else { rng.u16(1..64) }) << rng.u8(..8);
    bytes[at..].iter_mut().zip(mask.to_le_bytes()).for_each(|(byte, mask)| *byte ^= mask);
    Some(())
}

fn pieces(bytes: &[u8], joined: impl FnMut(&u8, &u8) -> bool) -> Vec<Range<usize>> {
    let place = |at: &mut usize, piece: &[u8]| Some(std::mem::replace(at, *at + piece.len())..*at);
    bytes.chunk_by(joined).scan(0, place).collect()
}

/// Deletes a short run of pieces, or puts a copy of another before it or in its place.
fn rearrange(bytes: &mut Vec<u8>, pieces: &[Range<usize>], rng: &mut Rng) -> Option<()> {
    let mut run = || {
        let first = rng.choice(0..pieces.len())?;
        let last = (first + rng.choice([0, 0, 0, 1, 2, 5])?).min(pieces.len() - 1);
        Some(pieces[first].start..pieces[last].end)
    };
    let (old, copy) = (run()?, bytes[run()?].to_vec());
    match rng.u8(..3) {
        0 => drop(bytes.drain(old)),
        1 => drop(bytes.splice(old, copy)),
        _ => drop(bytes.splice(old.start..old.start, copy)),
    }
    Some(())
}
