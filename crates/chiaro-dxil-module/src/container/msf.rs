//! The multi-stream file that a PDB is: blocks of one size, and a directory that lists those of each stream.

use super::{PartBytes, word_at};

const MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const BLOCK: usize = 512;
/// The header and two maps of free blocks come before the list of the directory's blocks.
const LIST_BLOCK: usize = 3;

pub fn write(streams: &[&[u8]]) -> Vec<u8> {
    let blocks = |bytes: usize| bytes.div_ceil(BLOCK);
    let stream_blocks: usize = streams.iter().map(|stream| blocks(stream.len())).sum();
    let directory_bytes = 4 * (1 + streams.len() + stream_blocks);
    let first_directory = LIST_BLOCK + blocks(4 * blocks(directory_bytes));
    let first_stream = first_directory + blocks(directory_bytes);
    let total = first_stream + stream_blocks;

    let mut file = Vec::with_capacity(total * BLOCK);
    file.extend(MAGIC);
    file.words(&[BLOCK, 1, total, directory_bytes, 0, LIST_BLOCK].map(|number| number as u32));
    file.resize(LIST_BLOCK * BLOCK, 0);
    (first_directory..first_stream).for_each(|block| file.words(&[block as u32]));
    file.resize(first_directory * BLOCK, 0);
    let sizes = streams.iter().map(|stream| stream.len());
    std::iter::once(streams.len()).chain(sizes).chain(first_stream..total).for_each(|it| file.words(&[it as u32]));
    for stream in std::iter::once(&&[][..]).chain(streams) {
        file.extend_from_slice(stream);
        file.resize(file.len().next_multiple_of(BLOCK), 0);
    }
    file
}

pub fn read_stream(file: &[u8], index: usize) -> Option<Vec<u8>> {
    let field = |at: usize| word_at(file.strip_prefix(MAGIC)?, 4 * at).map(|word| word as usize);
    let block = field(0).filter(|&size| size >= BLOCK)?;
    let gather = |list: &[u8], size: usize| {
        let mut bytes = Vec::with_capacity(Some(size).filter(|&size| size <= file.len())?);
        for at in 0..size.div_ceil(block) {
            let start = (word_at(list, 4 * at)? as usize).checked_mul(block)?;
            bytes.extend_from_slice(file.get(start..)?.get(..block.min(size - bytes.len()))?);
        }
        Some(bytes)
    };
    let directory = gather(file.get(field(5)?.checked_mul(block)?..)?, field(3)?)?;
    let count = Some(word_at(&directory, 0)? as usize).filter(|&count| index < count)?;
    // A stream that has been deleted has the greatest size.
    let size = |stream: usize| {
        word_at(&directory, 4 + 4 * stream).map(|size| if size == u32::MAX { 0 } else { size as usize })
    };
    let skipped = (0..index).map(|stream| Some(size(stream)?.div_ceil(block))).sum::<Option<usize>>()?;
    gather(directory.get((1 + count + skipped).checked_mul(4)?..)?, size(index)?)
}
