//! A value for every id, in memory that follows the size of the module and not of its ids.

use rustc_hash::FxHashMap;

/// Maps each id to `T::default()` until it is set.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: FxHashMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    /// Ids below `dense` are held in an array, and the rest in a hash table.
    pub fn new(dense: usize) -> IdMap<T> {
        IdMap { dense: vec![T::default(); dense], sparse: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: u32) -> T {
        match self.dense.get(id as usize) {
            Some(value) => *value,
            None => self.get_sparse(id),
        }
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> T {
        self.sparse.get(&id).copied().unwrap_or_default()
    }

    #[inline]
    pub fn slot(&mut self, id: u32) -> &mut T {
        match self.dense.get_mut(id as usize) {
            Some(value) => value,
            None => self.sparse.entry(id).or_default(),
        }
    }

    #[inline]
    pub fn set(&mut self, id: u32, value: T) {
        *self.slot(id) = value;
    }
}
