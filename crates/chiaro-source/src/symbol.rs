//! Interned text: a name is hashed once, and compared as a number after that.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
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
    table: HashTable<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: Key,
    hash: u32,
    symbol: Symbol,
}

/// A short string's bytes, with its length in the last. A longer string's key only narrows the search.
type Key = [u64; 2];

const SHORT: usize = size_of::<Key>() - 1;

impl Default for Interner {
    fn default() -> Interner {
        let mut interner = Interner {
            text: String::with_capacity(4096),
            bounds: Vec::with_capacity(448),
            table: HashTable::with_capacity(448),
        };
        interner.bounds.push(0);
        interner.intern("");
        interner
    }
}

/// Spreads a stored 32-bit hash over the 64 bits that the table reads.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// The key and the hash of a part of some text. It is cheapest when more text follows.
#[inline(always)]
fn key_of(text: &[u8], part: Range<usize>) -> (Key, u32) {
    static MASKS: [u128; SHORT + 1] = {
        let (mut masks, mut length) = ([0; SHORT + 1], 0);
        while length <= SHORT {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let length = part.end - part.start;
    let key = if length > SHORT {
        long_key(&text[part])
    } else {
        let bytes = text[part.start..].first_chunk().copied().unwrap_or_else(|| padded(&text[part]));
        let bits = u128::from_le_bytes(bytes) & MASKS[length];
        [bits as u64, (bits >> 64) as u64 | (length as u64) << 56]
    };
    (key, FxBuildHasher.hash_one((key[0], key[1])) as u32)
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
        let (key, hash) = key_of(text.as_bytes(), part.clone());
        self.find_keyed(key, hash, || &text[part.clone()]).unwrap_or_else(|| self.insert(key, hash, &text[part]))
    }

    #[inline(never)]
    fn insert(&mut self, key: Key, hash: u32, text: &str) -> Symbol {
        let symbol = Symbol(self.count() as u32);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        if self.table.len() == self.table.capacity() {
            self.table.reserve(2 * self.table.len(), |entry| widen(entry.hash));
        }
        self.table.insert_unique(widen(hash), Entry { key, hash, symbol }, |entry| widen(entry.hash));
        symbol
    }

    /// The symbol of `text`, if it has been interned.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        let (key, hash) = key_of(text.as_bytes(), 0..text.len());
        self.find_keyed(key, hash, || text)
    }

    #[inline(always)]
    fn find_keyed<'t>(&self, key: Key, hash: u32, text: impl Fn() -> &'t str) -> Option<Symbol> {
        let same = |entry: &Entry| {
            entry.key[0] == key[0] && entry.key[1] == key[1] && (key[1] != u64::MAX || self.is(entry.symbol, text()))
        };
        self.table.find(widen(hash), same).map(|entry| entry.symbol)
    }

    #[inline(never)]
    fn is(&self, symbol: Symbol, text: &str) -> bool {
        self.text(symbol) == text
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.text[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    /// One more than the highest symbol's index.
    #[inline]
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}
