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
    table: HashTable<(u32, Symbol)>,
}

impl Default for Interner {
    fn default() -> Interner {
        let mut interner = Interner { text: String::new(), bounds: vec![0], table: HashTable::with_capacity(256) };
        interner.intern("");
        interner
    }
}

/// Spreads a stored 32-bit hash over the 64 bits that the table reads.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Interner {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Symbol {
        let hash = FxBuildHasher.hash_one(text.as_bytes()) as u32;
        self.find_hashed(hash, text).unwrap_or_else(|| self.insert(hash, text))
    }

    fn insert(&mut self, hash: u32, text: &str) -> Symbol {
        let symbol = Symbol(self.count() as u32);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(widen(hash), (hash, symbol), |entry| widen(entry.0));
        symbol
    }

    /// The symbol of `text`, if it has been interned.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.find_hashed(FxBuildHasher.hash_one(text.as_bytes()) as u32, text)
    }

    #[inline]
    fn find_hashed(&self, hash: u32, text: &str) -> Option<Symbol> {
        let found = self.table.find(widen(hash), |&(other, symbol)| {
            other == hash && self.text.as_bytes()[self.range(symbol)] == *text.as_bytes()
        });
        found.map(|entry| entry.1)
    }

    #[inline]
    fn range(&self, symbol: Symbol) -> Range<usize> {
        self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.text[self.range(symbol)]
    }

    /// One more than the highest symbol's index.
    #[inline]
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}
