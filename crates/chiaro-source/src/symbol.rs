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

/// A short string's bytes, filled up with one that UTF-8 never has. A longer string's key only narrows the search.
type Key = [u64; 2];
/// The second half of a longer string's key. UTF-8 never has these bytes either.
const LONG: u64 = 0xfefe_fefe_fefe_fefe;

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

/// The key of the first bytes of some text.
#[inline(always)]
fn short_key(text: &[u8; Interner::SHORT], length: usize) -> Key {
    static FILLERS: [Key; Interner::SHORT + 1] = {
        let (mut fillers, mut length) = ([[0; 2]; _], 0);
        while length < Interner::SHORT {
            let filler = u128::MAX << (8 * length);
            fillers[length] = [filler as u64, (filler >> 64) as u64];
            length += 1;
        }
        fillers
    };
    let (halves, filler) = (text.as_chunks().0, FILLERS[length]);
    [u64::from_le_bytes(halves[0]) | filler[0], u64::from_le_bytes(halves[1]) | filler[1]]
}

/// The key of a part of some text. It is cheapest when more text follows.
#[inline(always)]
fn key_of(text: &[u8], part: Range<usize>) -> Key {
    match (text[part.start..].first_chunk(), part.end - part.start) {
        (Some(bytes), length @ ..=Interner::SHORT) => short_key(bytes, length),
        _ => key_alone(&text[part]),
    }
}

#[inline(never)]
fn key_alone(text: &[u8]) -> Key {
    if text.len() > Interner::SHORT {
        return [FxBuildHasher.hash_one(text), LONG];
    }
    let mut bytes = [0; _];
    bytes[..text.len()].copy_from_slice(text);
    short_key(&bytes, text.len())
}

impl Interner {
    /// The most bytes that [`Interner::find_short`] takes.
    pub const SHORT: usize = size_of::<Key>();

    pub fn intern(&mut self, text: &str) -> Symbol {
        self.intern_part(text, 0..text.len())
    }

    /// Interns `text[part]`, faster than if it were given alone.
    #[inline(never)]
    pub fn intern_part(&mut self, text: &str, part: Range<usize>) -> Symbol {
        let key = key_of(text.as_bytes(), part.clone());
        let is_same = |symbol| key[1] != LONG || self.is(symbol, &text[part.clone()]);
        self.probe(key, is_same).unwrap_or_else(|slot| self.insert(key, slot, &text[part]))
    }

    /// The symbol for one of another interner's.
    #[inline(never)]
    pub fn import(&mut self, other: &Interner, symbol: Symbol) -> Symbol {
        let key = other.keys[symbol.index()];
        let is_same = |own| key[1] != LONG || self.is(own, other.text(symbol));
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

    /// As [`Interner::find`] for the first bytes of some text, with no call.
    #[inline(always)]
    pub fn find_short(&self, text: &[u8; Interner::SHORT], length: usize) -> Option<Symbol> {
        self.probe(short_key(text, length), |_| true).ok()
    }

    /// The symbol with a key that `is_same` accepts, or else the slot for it.
    #[inline(always)]
    fn probe(&self, key: Key, is_same: impl Fn(Symbol) -> bool) -> Result<Symbol, usize> {
        let product = u128::from(key[0] ^ 0x243f_6a88_85a3_08d3) * u128::from(key[1] ^ 0x9e37_79b9_7f4a_7c15);
        let mut slot = ((product >> 64) as u64 ^ product as u64) as usize >> 8;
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
        self.bytes(symbol) == text.as_bytes()
    }

    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.text[self.range(symbol)]
    }

    /// As [`Interner::text`], but cheaper.
    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.text.as_bytes()[self.range(symbol)]
    }

    #[inline(always)]
    fn range(&self, symbol: Symbol) -> Range<usize> {
        let bounds = &self.bounds[symbol.index()..symbol.index() + 2];
        bounds[0] as usize..bounds[1] as usize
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
