//! The binary form of cache entries and of the state: numbers and strings, followed by a checksum.

use crate::digest::Digest;

#[derive(Default)]
pub struct Encoder(Vec<u8>);

impl Encoder {
    pub fn number(&mut self, number: usize) {
        self.0.extend((number as u32).to_le_bytes());
    }

    pub fn digest(&mut self, digest: Digest) {
        self.0.extend(digest.0);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.extend(bytes);
    }

    pub fn list<T>(&mut self, items: &[T], mut item: impl FnMut(&mut Encoder, &T)) {
        self.number(items.len());
        items.iter().for_each(|next| item(self, next));
    }

    /// The bytes, which only a reader with the same `key` accepts.
    pub fn seal(mut self, key: Digest) -> Vec<u8> {
        self.digest(Digest::of([&self.0[..], &key.0]));
        self.0
    }
}

pub struct Decoder<'a>(&'a [u8]);

impl<'a> Decoder<'a> {
    /// Gives nothing if the bytes are damaged, or were sealed with another key.
    pub fn open(bytes: &'a [u8], key: Digest) -> Option<Decoder<'a>> {
        let (content, checksum) = bytes.split_last_chunk()?;
        (Digest::of([content, &key.0]) == Digest(*checksum)).then_some(Decoder(content))
    }

    pub fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    pub fn digest(&mut self) -> Option<Digest> {
        Some(Digest(self.0.split_off(..16)?.try_into().ok()?))
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }

    pub fn string(&mut self) -> Option<String> {
        String::from_utf8(self.bytes()?.to_vec()).ok()
    }

    pub fn list<T, List: FromIterator<T>>(
        &mut self,
        mut item: impl FnMut(&mut Decoder<'a>) -> Option<T>,
    ) -> Option<List> {
        (0..self.number()?).map(|_| item(self)).collect()
    }
}
