//! A list that holds each item once.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug)]
pub(crate) struct Interned<T> {
    pub items: Vec<T>,
    /// The hash and the index of each.
    table: HashTable<(u32, u32)>,
}

/// Spreads a hash over the 64 bits that the table reads.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn rehash(entry: &(u32, u32)) -> u64 {
    widen(entry.0)
}

impl<T: Hash + Eq> Interned<T> {
    pub fn with_capacity(capacity: usize) -> Interned<T> {
        Interned { items: Vec::with_capacity(capacity), table: HashTable::with_capacity(capacity) }
    }

    #[inline]
    pub fn intern(&mut self, item: T) -> u32 {
        let hash = FxBuildHasher.hash_one(&item) as u32;
        self.find(hash, |other| *other == item).unwrap_or_else(|| self.add(hash, item))
    }

    /// Interns what `make` gives, calling it only if no item `is_same`. Equal items must always come with equal keys.
    #[inline]
    pub fn intern_by(&mut self, key: impl Hash, is_same: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        let hash = FxBuildHasher.hash_one(key) as u32;
        self.find(hash, is_same).unwrap_or_else(|| self.add(hash, make()))
    }

    #[inline]
    fn find(&self, hash: u32, is_same: impl Fn(&T) -> bool) -> Option<u32> {
        let found =
            self.table.find(widen(hash), |&(other, index)| other == hash && is_same(&self.items[index as usize]));
        found.map(|entry| entry.1)
    }

    fn add(&mut self, hash: u32, item: T) -> u32 {
        let index = self.push(item);
        self.table.insert_unique(widen(hash), (hash, index), rehash);
        index
    }

    /// Adds an item that no later one is merged with.
    pub fn push(&mut self, item: T) -> u32 {
        self.items.push(item);
        self.items.len() as u32 - 1
    }
}
