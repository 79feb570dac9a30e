//! The bitstream: blocks of records, packed into 32-bit words.

use super::codes::{Field, MAGIC, abbreviation};

pub struct BitWriter {
    /// Longer than what has been written, so that a field is one store.
    bytes: Vec<u8>,
    end: End,
    /// The width of an abbreviation id in the current block.
    width: u32,
    /// For each open block, the width outside it and where its length goes.
    open: Vec<(u32, usize)>,
}

/// The byte that is being filled, and its bits so far.
#[derive(Clone, Copy, Default)]
struct End {
    at: usize,
    pending: u64,
    pending_bits: u32,
}

/// No field has more bytes, with the store that follows it.
const LONGEST_FIELD: usize = 24;

impl End {
    #[inline(always)]
    fn add(&mut self, value: u64, bits: u32) {
        (self.pending, self.pending_bits) = (self.pending | value << self.pending_bits, self.pending_bits + bits);
    }

    /// Stores the pending bits, and keeps those of a byte that is not full.
    #[inline(always)]
    fn flush(&mut self, bytes: &mut [u8]) {
        let End { at, pending, pending_bits: bits } = *self;
        bytes[at..at + 8].copy_from_slice(&pending.to_le_bytes());
        *self = End { at: at + bits as usize / 8, pending: pending >> (bits & !7), pending_bits: bits % 8 };
    }

    #[inline(never)]
    fn with_variable(mut self, bytes: &mut [u8], mut value: u64, bits: u32) -> End {
        let more = 1 << (bits - 1);
        self.flush(bytes);
        loop {
            self.add(if value >= more { value & (more - 1) | more } else { value }, bits);
            self.flush(bytes);
            value >>= bits - 1;
            if value == 0 {
                return self;
            }
        }
    }

    /// As `with_variable` for 6-bit chunks, with no loop for up to eight.
    #[inline(never)]
    fn with_large_operand(mut self, bytes: &mut [u8], value: u64) -> End {
        if value >> 40 != 0 {
            return self.with_variable(bytes, value, 6);
        }
        let halves = value & 0xf_ffff | (value & 0xff_fff0_0000) << 4;
        let quarters = halves & 0x3_ff00_03ff | (halves & 0xffc_000f_fc00) << 2;
        let chunks = quarters & 0x01f0_1f01_f01f | (quarters & 0x3e03_e03e_03e0) << 1;
        let continued = value.ilog2() / 5 * 6;
        self.flush(bytes);
        self.add(chunks | 0x8208_2082_0820 & ((1 << continued) - 1), continued + 6);
        self.flush(bytes);
        self
    }

    /// Adds a field of an unabbreviated record.
    #[inline(always)]
    fn operand(&mut self, bytes: &mut [u8], value: u64) {
        /// The 6-bit chunks of each small value, above the count of their bits.
        static SMALL: [u16; 1024] = {
            let (mut table, mut value) = ([0; 1024], 0);
            while value < 1024 {
                let (low, high) = (value as u16 % 32, value as u16 / 32);
                table[value] = if high == 0 { low << 4 | 6 } else { (high << 6 | 32 | low) << 4 | 12 };
                value += 1;
            }
            table
        };
        match usize::try_from(value).ok().and_then(|value| SMALL.get(value)) {
            Some(&entry) => self.add((entry >> 4).into(), (entry & 15).into()),
            None => *self = self.with_large_operand(bytes, value),
        }
        if self.pending_bits >= 52 {
            self.flush(bytes);
        }
    }
}

impl BitWriter {
    pub fn new(capacity: usize) -> BitWriter {
        let mut writer =
            BitWriter { bytes: vec![0; capacity], end: End::default(), width: 2, open: Vec::with_capacity(4) };
        writer.fixed(u32::from_le_bytes(MAGIC).into(), 32);
        writer
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.truncate(self.end.at);
        self.bytes
    }

    #[inline]
    fn reserve(&mut self, bytes: usize) {
        if self.bytes.len() < self.end.at + bytes {
            self.grow(bytes);
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, bytes: usize) {
        self.bytes.resize(2 * self.end.at + bytes, 0);
    }

    /// Writes a value that fits in `bits`, which is at most 32.
    #[inline(never)]
    fn fixed(&mut self, value: u64, bits: u32) {
        self.reserve(LONGEST_FIELD);
        self.end.add(value, bits);
        self.end.flush(&mut self.bytes);
    }

    #[inline(never)]
    fn variable(&mut self, value: u64, bits: u32) {
        if value >> (bits - 1) == 0 {
            return self.fixed(value, bits);
        }
        self.reserve(LONGEST_FIELD);
        self.end = self.end.with_variable(&mut self.bytes, value, bits);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.end.at as u32 % 4 * 8 - self.end.pending_bits) % 32);
    }

    fn id(&mut self, abbreviation: u32) {
        self.fixed(abbreviation.into(), self.width);
    }

    #[inline(never)]
    pub fn enter(&mut self, block: u32, width: u32) {
        self.id(abbreviation::ENTER_BLOCK);
        self.variable(block.into(), 8);
        self.variable(width.into(), 4);
        self.align();
        self.open.push((std::mem::replace(&mut self.width, width), self.end.at));
        self.fixed(0, 32);
    }

    #[inline(never)]
    pub fn leave(&mut self) {
        self.id(abbreviation::END_BLOCK);
        self.align();
        let (width, at) = self.open.pop().expect("a block is open");
        let words = (self.end.at - at) as u32 / 4 - 1;
        self.bytes[at..at + 4].copy_from_slice(&words.to_le_bytes());
        self.width = width;
    }

    #[inline(never)]
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        self.unabbreviated(code, None, operands.iter().copied());
    }

    #[inline(always)]
    fn unabbreviated(&mut self, code: u32, first: Option<u64>, rest: impl ExactSizeIterator<Item = u64>) {
        self.reserve(LONGEST_FIELD * (4 + rest.len()));
        let (bytes, mut end) = (&mut self.bytes[..], self.end);
        end.add(abbreviation::NONE.into(), self.width);
        end.operand(bytes, code.into());
        end.operand(bytes, rest.len() as u64 + u64::from(first.is_some()));
        first.into_iter().for_each(|operand| end.operand(bytes, operand));
        rest.for_each(|operand| end.operand(bytes, operand));
        end.flush(bytes);
        self.end = end;
    }

    /// A record in the current block's `nth` abbreviation, whose fields are literals and then these, in 6-bit chunks.
    #[inline(always)]
    pub fn abbreviated<const N: usize>(&mut self, nth: u32, first: [u64; N], rest: impl ExactSizeIterator<Item = u64>) {
        self.reserve(LONGEST_FIELD * (1 + N + rest.len()));
        let (bytes, mut end) = (&mut self.bytes[..], self.end);
        end.add((abbreviation::FIRST + nth).into(), self.width);
        first.into_iter().for_each(|operand| end.operand(bytes, operand));
        rest.for_each(|operand| end.operand(bytes, operand));
        end.flush(bytes);
        self.end = end;
    }

    /// Defines the current block's first abbreviation, which [`BitWriter::text`] uses.
    pub fn define_text(&mut self, code: u32, leading_number: bool) {
        let (code, number) = (Field::Literal(code.into()), Field::Variable(8));
        match leading_number {
            true => self.define(&[code, number, Field::Array, Field::Fixed(8)]),
            false => self.define(&[code, Field::Array, Field::Fixed(8)]),
        }
    }

    /// Defines the current block's next abbreviation.
    #[inline(never)]
    pub fn define(&mut self, fields: &[Field]) {
        self.id(abbreviation::DEFINE);
        self.variable(fields.len() as u64, 5);
        for &field in fields {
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
        self.reserve(text.len() + 3 * LONGEST_FIELD);
        let (bytes, mut end) = (&mut self.bytes[..], self.end);
        end.add(abbreviation::FIRST.into(), self.width);
        leading_number.into_iter().for_each(|number| end = end.with_variable(bytes, number.into(), 8));
        end.operand(bytes, text.len() as u64);
        end.flush(bytes);
        let (words, rest) = text.as_bytes().as_chunks::<4>();
        for &word in words {
            end.add(u32::from_le_bytes(word).into(), 32);
            end.flush(bytes);
        }
        rest.iter().for_each(|&byte| end.add(byte.into(), 8));
        end.flush(bytes);
        self.end = end;
    }

    /// A record of bytes, unabbreviated.
    pub fn plain_text(&mut self, code: u32, leading_number: Option<u32>, text: &str) {
        self.unabbreviated(code, leading_number.map(u64::from), text.bytes().map(u64::from));
    }
}
