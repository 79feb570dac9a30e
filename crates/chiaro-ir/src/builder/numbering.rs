//! The reusable instructions in scope: a hash table whose entries are a stack, so that a region's own are cheap to forget.

use crate::{Op, Type, Value};

pub(super) struct Numbering {
    /// The position in `entries` of the latest with each hash, counted from 1. Its length is a power of two.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

struct Entry {
    hash: u32,
    value: Value,
    /// What its bucket held before it.
    hidden: u32,
}

#[inline(always)]
pub(super) fn hash(op: Op, ty: Type, args: &[Value], imm: u32) -> u32 {
    use std::hash::{Hash, Hasher};
    let mut hasher = rustc_hash::FxHasher::default();
    (u64::from(imm) << 8 | op as u64, ty).hash(&mut hasher);
    args.iter().for_each(|arg| arg.hash(&mut hasher));
    hasher.finish() as u32
}

impl Numbering {
    pub fn with_capacity(capacity: usize) -> Numbering {
        Numbering {
            buckets: vec![0; (2 * capacity).max(16).next_power_of_two()],
            entries: Vec::with_capacity(capacity),
        }
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }

    /// Where the list of instructions that may have a hash starts.
    #[inline(always)]
    pub fn first(&self, hash: u32) -> u32 {
        self.buckets[self.bucket(hash)]
    }

    /// The next instruction of such a list that has the hash.
    #[inline(always)]
    pub fn next(&self, hash: u32, position: &mut u32) -> Option<Value> {
        loop {
            let entry = self.entries.get((*position as usize).wrapping_sub(1))?;
            *position = entry.hidden;
            if entry.hash == hash {
                return Some(entry.value);
            }
        }
    }

    #[inline(always)]
    pub fn add(&mut self, hash: u32, value: Value) {
        if self.entries.len() >= self.buckets.len() {
            self.grow();
        }
        let bucket = self.bucket(hash);
        let hidden = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32 + 1);
        self.entries.push(Entry { hash, value, hidden });
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Numbering::with_capacity(4 * self.buckets.len()));
        old.entries.iter().for_each(|entry| self.add(entry.hash, entry.value));
    }

    /// Forgets the instructions from `first` on, which are going out of scope.
    pub fn forget_from(&mut self, first: Value) {
        while let Some(entry) = self.entries.pop_if(|entry| entry.value >= first) {
            let bucket = self.bucket(entry.hash);
            self.buckets[bucket] = entry.hidden;
        }
    }
}
