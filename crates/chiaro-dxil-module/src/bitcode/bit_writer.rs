//! The bitstream: blocks of records, packed into 32-bit words.

use super::codes::{Field, MAGIC, abbreviation};

pub struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
    /// The width of an abbreviation id in the current block.
    width: u32,
    /// For each open block, the width outside it and where its length goes.
    open: Vec<(u32, usize)>,
}

impl BitWriter {
    pub fn new(capacity: usize) -> BitWriter {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend(MAGIC);
        BitWriter { bytes, pending: 0, pending_bits: 0, width: 2, open: Vec::new() }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// Writes a value that fits in `bits`, which is at most 32.
    #[inline]
    fn fixed(&mut self, value: u64, bits: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    #[inline]
    fn variable(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, bits);
            value >>= bits - 1;
        }
        self.fixed(value, bits);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    fn id(&mut self, abbreviation: u32) {
        self.fixed(abbreviation.into(), self.width);
    }

    pub fn enter(&mut self, block: u32, width: u32) {
        self.id(abbreviation::ENTER_BLOCK);
        self.variable(block.into(), 8);
        self.variable(width.into(), 4);
        self.align();
        self.open.push((std::mem::replace(&mut self.width, width), self.bytes.len()));
        self.fixed(0, 32);
    }

    pub fn leave(&mut self) {
        self.id(abbreviation::END_BLOCK);
        self.align();
        let (width, at) = self.open.pop().expect("a block is open");
        let words = (self.bytes.len() - at) as u32 / 4 - 1;
        self.bytes[at..at + 4].copy_from_slice(&words.to_le_bytes());
        self.width = width;
    }

    #[inline]
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        self.id(abbreviation::NONE);
        self.variable(code.into(), 6);
        self.variable(operands.len() as u64, 6);
        operands.iter().for_each(|&operand| self.variable(operand, 6));
    }

    /// Defines the current block's first abbreviation, which [`BitWriter::text`] uses.
    pub fn define_text(&mut self, code: u32, leading_number: bool) {
        let all = [Field::Literal(code.into()), Field::Variable(8), Field::Array, Field::Fixed(8)];
        self.id(abbreviation::DEFINE);
        self.variable(3 + u64::from(leading_number), 5);
        for field in all.into_iter().filter(|field| leading_number || !matches!(field, Field::Variable(_))) {
            let (encoding, data) = match field {
                Field::Literal(value) => {
                    self.fixed(1, 1);
                    self.variable(value, 8);
                    continue;
                }
                Field::Fixed(bits) => (1, Some(bits)),
                Field::Variable(bits) => (2, Some(bits)),
                Field::Array => (3, None),
                Field::Char6 => (4, None),
                Field::Blob => (5, None),
            };
            self.fixed(encoding << 1, 4);
            data.into_iter().for_each(|bits| self.variable(bits.into(), 5));
        }
    }

    /// A record of bytes, in the form that [`BitWriter::define_text`] gave.
    pub fn text(&mut self, leading_number: Option<u32>, text: &str) {
        self.id(abbreviation::FIRST);
        leading_number.into_iter().for_each(|number| self.variable(number.into(), 8));
        self.variable(text.len() as u64, 6);
        let (words, rest) = text.as_bytes().as_chunks::<4>();
        words.iter().for_each(|&word| self.fixed(u32::from_le_bytes(word).into(), 32));
        rest.iter().for_each(|&byte| self.fixed(byte.into(), 8));
    }

    /// A record of bytes, unabbreviated.
    pub fn plain_text(&mut self, code: u32, leading_number: Option<u32>, text: &str) {
        let operands: Vec<u64> = leading_number.into_iter().map(u64::from).chain(text.bytes().map(u64::from)).collect();
        self.record(code, &operands);
    }
}
