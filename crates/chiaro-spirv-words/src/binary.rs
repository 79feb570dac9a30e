//! Words, their bytes, and the strings that they hold.

use std::fmt;

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
/// Magic number, version, generator, id bound and schema.
pub const HEADER_WORDS: usize = 5;

/// Why some words are not a module, or why it cannot be edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinaryError {
    /// The offset, in words, of the instruction or header field at fault.
    pub word: usize,
    pub message: String,
}

impl BinaryError {
    #[cold]
    pub(crate) fn new(word: usize, message: impl Into<String>) -> BinaryError {
        BinaryError { word, message: message.into() }
    }
}

impl fmt::Display for BinaryError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "word {}: {}", self.word, self.message)
    }
}

impl std::error::Error for BinaryError {}

/// A file's words, in the byte order that its magic number gives.
pub fn to_words(bytes: &[u8]) -> Result<Vec<u32>, BinaryError> {
    let (words, rest) = bytes.as_chunks();
    if !rest.is_empty() {
        return Err(BinaryError::new(words.len(), format!("{} bytes are not a whole number of words", bytes.len())));
    }
    let big_endian = bytes.starts_with(&MAGIC.to_be_bytes());
    let words = words.iter().copied();
    Ok(if big_endian { words.map(u32::from_be_bytes).collect() } else { words.map(u32::from_le_bytes).collect() })
}

/// Words as a little-endian file.
pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Appends a literal string: its bytes, then zeros up to the end of a word.
pub fn push_string(words: &mut Vec<u32>, text: &[u8]) {
    let (whole, rest) = text.as_chunks();
    words.extend(whole.iter().copied().map(u32::from_le_bytes));
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    words.push(u32::from_le_bytes(last));
}

/// The literal string that `words` start with.
pub fn read_string(words: &[u32]) -> Vec<u8> {
    string_bytes(words).collect()
}

pub(crate) fn string_bytes(words: &[u32]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}
