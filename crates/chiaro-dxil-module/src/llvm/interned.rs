//! A list that holds each item once.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug)]
pub(crate) struct Interned<T> {
    pub items: Vec<T>,
    table: HashTable<u32>,
}

impl<T: Hash + Eq> Interned<T> {
    pub fn with_capacity(capacity: usize) -> Interned<T> {
        Interned { items: Vec::with_capacity(capacity), table: HashTable::with_capacity(capacity) }
    }

    pub fn intern(&mut self, item: T) -> u32 {
        let (hash, items) = (FxBuildHasher.hash_one(&item), &mut self.items);
        if let Some(&index) = self.table.find(hash, |&index| items[index as usize] == item) {
            return index;
        }
        let index = items.len() as u32;
        items.push(item);
        self.table.insert_unique(hash, index, |&index| FxBuildHasher.hash_one(&items[index as usize]));
        index
    }

    /// Adds an item that no later one is merged with.
    pub fn push(&mut self, item: T) -> u32 {
        self.items.push(item);
        self.items.len() as u32 - 1
    }
}
