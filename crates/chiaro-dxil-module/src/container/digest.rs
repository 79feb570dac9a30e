//! The container's digest: MD5's rounds over all that follows it, with a padding of its own.

const FIELD: std::ops::Range<usize> = 4..20;

/// The digest that a whole container should hold.
pub fn digest(container: &[u8]) -> [u8; 16] {
    let data = container.get(FIELD.end..).unwrap_or_default();
    let (blocks, rest) = data.as_chunks::<64>();
    let bits = (data.len() as u32).wrapping_mul(8);
    // The length opens the last block, and any data that leaves no room for it takes a block before that.
    let (count, data_at) = if rest.len() < 56 { (1, 4) } else { (2, 0) };
    let mut tail = [[0; 64]; 2];
    tail[0][data_at..][..rest.len()].copy_from_slice(rest);
    tail[0][data_at + rest.len()] = 0x80;
    tail[count - 1][..4].copy_from_slice(&bits.to_le_bytes());
    tail[count - 1][60..].copy_from_slice(&(bits >> 2 | 1).to_le_bytes());

    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    md5::block_api::compress(&mut state, blocks);
    md5::block_api::compress(&mut state, &tail[..count]);
    std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
}

/// Fills in a whole container's digest.
pub fn sign(container: &mut [u8]) {
    let digest = digest(container);
    container[FIELD].copy_from_slice(&digest);
}
