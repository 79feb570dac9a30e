//! Reads the bitstream's blocks and records, whatever their abbreviations.

use std::rc::Rc;

use chiaro_source::Result;
use rustc_hash::FxHashMap;

use super::codes::{CHAR6, Field, MAGIC, abbreviation, block, info};

type Abbreviations = Vec<Rc<[Field]>>;

pub enum Item {
    /// A block, which has been entered.
    Block(u32),
    /// A record's code. Its operands are in [`BitReader::record`].
    Record(u32),
}

pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    /// The operands of the last record.
    pub record: Vec<u64>,
    scope: Scope,
    outer: Vec<Scope>,
    /// The abbreviations that each kind of block starts with.
    shared: FxHashMap<u32, Abbreviations>,
    /// The kind of block that the block of shared abbreviations is describing.
    described: u32,
}

struct Scope {
    block: Option<u32>,
    width: u32,
    abbreviations: Abbreviations,
    /// In bits.
    end: usize,
}

const MAX_NESTING: usize = 16;
const MAX_ABBREVIATIONS: usize = 256;
const MAX_FIELDS: u64 = 64;

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<BitReader<'a>> {
        if !bytes.starts_with(&MAGIC) {
            fail!("this is not LLVM bitcode");
        }
        let scope = Scope { block: None, width: 2, abbreviations: Vec::new(), end: 8 * bytes.len() };
        Ok(BitReader {
            bytes,
            position: 32,
            record: Vec::new(),
            scope,
            outer: Vec::new(),
            shared: FxHashMap::default(),
            described: 0,
        })
    }

    /// Reads at most 32 bits.
    #[inline]
    fn fixed(&mut self, bits: u32) -> Result<u64> {
        let (start, shift) = (self.position / 8, self.position % 8);
        self.position += bits as usize;
        if self.position > self.scope.end {
            fail!("the bitcode is cut short");
        }
        let word = match self.bytes[start..].first_chunk() {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => self.bytes[start..].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        Ok(word >> shift & ((1 << bits) - 1))
    }

    #[inline]
    fn variable(&mut self, bits: u32) -> Result<u64> {
        let (more, mut value) = (1 << (bits - 1), 0);
        for shift in (0..64).step_by(bits as usize - 1) {
            let chunk = self.fixed(bits)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
        }
        fail!("a number in the bitcode has more than 64 bits")
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// The next item of the current block, or none at its end, where it is left.
    pub fn next(&mut self) -> Result<Option<Item>> {
        loop {
            match self.fixed(self.scope.width)? as u32 {
                abbreviation::END_BLOCK => return self.skip_block().map(|()| None),
                abbreviation::ENTER_BLOCK => match self.enter()? {
                    block::INFO => self.shared_abbreviations()?,
                    block => return Ok(Some(Item::Block(block))),
                },
                abbreviation::DEFINE => self.define()?,
                id => return self.read_record(id).map(|code| Some(Item::Record(code))),
            }
        }
    }

    /// The code of the current block's next record. Blocks inside it are passed over.
    pub fn next_record(&mut self) -> Result<Option<u32>> {
        loop {
            match self.next()? {
                Some(Item::Block(_)) => self.skip_block()?,
                Some(Item::Record(code)) => return Ok(Some(code)),
                None => return Ok(None),
            }
        }
    }

    /// Leaves the current block.
    pub fn skip_block(&mut self) -> Result<()> {
        let Some(outer) = self.outer.pop() else { fail!("the bitcode holds no module") };
        self.position = std::mem::replace(&mut self.scope, outer).end;
        Ok(())
    }

    fn enter(&mut self) -> Result<u32> {
        let (block, width) = (self.variable(8)? as u32, self.variable(4)?);
        self.align();
        let end = 32 * self.fixed(32)? as usize + self.position;
        if !(2..=32).contains(&width) || end > self.scope.end || self.outer.len() == MAX_NESTING {
            fail!("a block of the bitcode has a corrupt header");
        }
        let abbreviations = self.shared.get(&block).cloned().unwrap_or_default();
        let scope = Scope { block: Some(block), width: width as u32, abbreviations, end };
        self.outer.push(std::mem::replace(&mut self.scope, scope));
        Ok(block)
    }

    fn shared_abbreviations(&mut self) -> Result<()> {
        while let Some(code) = self.next_record()? {
            if let (info::SET_BLOCK, &[block, ..]) = (code, &self.record[..]) {
                self.described = block as u32;
            }
        }
        Ok(())
    }

    fn define(&mut self) -> Result<()> {
        let count = self.variable(5)?;
        let mut field = || {
            if self.fixed(1)? == 1 {
                return Ok(Field::Literal(self.variable(8)?));
            }
            let encoding = self.fixed(3)?;
            Ok(match (encoding, if encoding <= 2 { self.variable(5)? } else { 0 }) {
                (1 | 2, 0) => Field::Literal(0),
                (1, bits @ 1..=32) => Field::Fixed(bits as u32),
                (2, bits @ 2..=32) => Field::Variable(bits as u32),
                (3, _) => Field::Array,
                (4, _) => Field::Char6,
                (5, _) => Field::Blob,
                _ => fail!("an abbreviation in the bitcode is corrupt"),
            })
        };
        let fields = (0..count.min(MAX_FIELDS)).map(|_| field()).collect::<Result<_>>()?;
        let list = match self.scope.block {
            Some(block::INFO) => self.shared.entry(self.described).or_default(),
            _ => &mut self.scope.abbreviations,
        };
        if count > MAX_FIELDS || list.len() == MAX_ABBREVIATIONS {
            fail!("the bitcode has too many or too long abbreviations");
        }
        list.push(fields);
        Ok(())
    }

    #[inline]
    fn scalar(&mut self, field: Field) -> Result<u64> {
        match field {
            Field::Literal(value) => Ok(value),
            Field::Fixed(bits) => self.fixed(bits),
            Field::Variable(bits) => self.variable(bits),
            Field::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => fail!("an abbreviation in the bitcode is corrupt"),
        }
    }

    /// Reads a count and then that many operands, each of which takes at least a bit.
    fn list(&mut self, element: Field, aligned: bool) -> Result<()> {
        let count = self.variable(6)?;
        if matches!(element, Field::Literal(_)) {
            fail!("an abbreviation in the bitcode is corrupt");
        }
        aligned.then(|| self.align());
        for _ in 0..count {
            let operand = self.scalar(element)?;
            self.record.push(operand);
        }
        aligned.then(|| self.align());
        Ok(())
    }

    fn read_record(&mut self, id: u32) -> Result<u32> {
        self.record.clear();
        if id == abbreviation::NONE {
            let code = self.variable(6)? as u32;
            return self.list(Field::Variable(6), false).map(|()| code);
        }
        let Some(fields) = self.scope.abbreviations.get((id - abbreviation::FIRST) as usize).cloned() else {
            fail!("a record in the bitcode uses an abbreviation that is not defined");
        };
        let mut fields = fields.iter().copied();
        let code = self.scalar(fields.next().unwrap_or(Field::Array))? as u32;
        while let Some(field) = fields.next() {
            match field {
                Field::Array => self.list(fields.next().unwrap_or(Field::Array), false)?,
                Field::Blob => self.list(Field::Fixed(8), true)?,
                _ => {
                    let operand = self.scalar(field)?;
                    self.record.push(operand);
                }
            }
        }
        Ok(code)
    }
}
