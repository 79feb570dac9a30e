//! Interned text: a name is hashed once, and compared as a number after that.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

/// A string in an [`Interner`]. Symbols are dense, so facts about them can live in vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// The empty string.
    pub const EMPTY: Symbol = Symbol(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Interner {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// The key of each symbol.
    keys: Vec<Key>,
    /// A hash table of symbols, with linear probing. Its length is a power of two, and most of it is `VACANT`.
    slots: Vec<Symbol>,
}

const VACANT: Symbol = Symbol(u32::MAX);

/// A short string's bytes, with its length in the last. A longer string's key only narrows the search.
type Key = [u64; 2];

const SHORT: usize = size_of::<Key>() - 1;

impl Default for Interner {
    fn default() -> Interner {
        const USUAL_COUNT: usize = 512;
        let mut interner = Interner {
            text: String::with_capacity(8 * USUAL_COUNT),
            bounds: Vec::with_capacity(USUAL_COUNT),
            keys: Vec::with_capacity(USUAL_COUNT),
            slots: vec![VACANT; 4 * USUAL_COUNT],
        };
        interner.bounds.push(0);
        interner.intern("");
        interner
    }
}

/// The key of a part of some text. It is cheapest when more text follows.
#[inline(always)]
fn key_of(text: &[u8], part: Range<usize>) -> Key {
    static MASKS: [u128; SHORT + 1] = {
        let (mut masks, mut length) = ([0; SHORT + 1], 0);
        while length <= SHORT {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let length = part.end - part.start;
    if length > SHORT {
        long_key(&text[part])
    } else {
        let bytes = text[part.start..].first_chunk().copied().unwrap_or_else(|| padded(&text[part]));
        let bits = u128::from_le_bytes(bytes) & MASKS[length];
        [bits as u64, (bits >> 64) as u64 | (length as u64) << 56]
    }
}

#[inline(never)]
fn long_key(text: &[u8]) -> Key {
    [FxBuildHasher.hash_one(text), u64::MAX]
}

#[inline(never)]
fn padded(text: &[u8]) -> [u8; size_of::<Key>()] {
    let mut bytes = [0; _];
    bytes[..text.len()].copy_from_slice(text);
    bytes
}

impl Interner {
    #[inline(never)]
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.intern_part(text, 0..text.len())
    }

    /// Interns `text[part]`, faster than if it were given alone.
    #[inline(always)]
    pub fn intern_part(&mut self, text: &str, part: Range<usize>) -> Symbol {
        let key = key_of(text.as_bytes(), part.clone());
        let is_same = |symbol| key[1] != u64::MAX || self.is(symbol, &text[part.clone()]);
        self.probe(key, is_same).unwrap_or_else(|slot| self.insert(key, slot, &text[part]))
    }

    /// The symbol for one of another interner's.
    #[inline(never)]
    pub fn import(&mut self, other: &Interner, symbol: Symbol) -> Symbol {
        let key = other.keys[symbol.index()];
        let is_same = |own| key[1] != u64::MAX || self.is(own, other.text(symbol));
        self.probe(key, is_same).unwrap_or_else(|slot| self.insert(key, slot, other.text(symbol)))
    }

    #[inline(never)]
    fn insert(&mut self, key: Key, slot: usize, text: &str) -> Symbol {
        let symbol = Symbol(self.count() as u32);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        self.keys.push(key);
        self.slots[slot] = symbol;
        if 3 * self.keys.len() > self.slots.len() {
            self.slots = vec![VACANT; 4 * self.slots.len()];
            for (&key, index) in self.keys.iter().zip(0..) {
                let slot = self.probe(key, |_| false).expect_err("no symbol is the same");
                self.slots[slot] = Symbol(index);
            }
        }
        symbol
    }

    /// The symbol of `text`, if it has been interned.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.probe(key_of(text.as_bytes(), 0..text.len()), |symbol| self.is(symbol, text)).ok()
    }

    /// The symbol with a key that `is_same` accepts, or else the slot for it.
    #[inline(always)]
    fn probe(&self, key: Key, is_same: impl Fn(Symbol) -> bool) -> Result<Symbol, usize> {
        let product = u128::from(key[0] ^ 0x243f_6a88_85a3_08d3) * u128::from(key[1] ^ 0x9e37_79b9_7f4a_7c15);
        let mut slot = (product >> 64) as usize ^ (product as u64 >> 32) as usize;
        loop {
            slot &= self.slots.len() - 1;
            let symbol = self.slots[slot];
            let Some(other) = self.keys.get(symbol.index()) else { return Err(slot) };
            if other[0] == key[0] && other[1] == key[1] && is_same(symbol) {
                return Ok(symbol);
            }
            slot += 1;
        }
    }

    #[inline(never)]
    fn is(&self, symbol: Symbol, text: &str) -> bool {
        self.text(symbol) == text
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.text[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    /// The text of each symbol, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.bounds.windows(2).map(|bounds| &self.text[bounds[0] as usize..bounds[1] as usize])
    }

    /// One more than the highest symbol's index.
    #[inline]
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}
