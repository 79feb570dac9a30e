//! What the last build made, and from what. It lets a build skip even preprocessing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::digest::Digest;
use crate::encoding::{Decoder, Encoder};
use crate::inputs::{Answer, Inputs, Question};
use crate::store::{Object, Store};

/// The answers that a job got from the file system. Most jobs share theirs with many others.
pub type Dependencies = Arc<[Arc<Answer>]>;

/// A job that succeeded.
#[derive(Clone, Debug)]
pub struct Record {
    pub key: Digest,
    pub object: Object,
    pub dependencies: Dependencies,
}

/// The records that still hold, by key.
pub fn load(bytes: &[u8], compiler: Digest, inputs: &Inputs, store: &Store) -> Option<FxHashMap<Digest, Record>> {
    let mut state = Decoder::open(bytes, compiler)?;
    let answers: Vec<Option<Arc<Answer>>> = state.list(|state| {
        let (path, ignoring_case, digest) = (state.string()?, state.number()? != 0, state.digest()?);
        Some(Some(inputs.ask(Question { path, ignoring_case })).filter(|answer| answer.digest == digest))
    })?;
    let sets: Vec<Option<Dependencies>> = state.list(|state| {
        let set: Vec<_> = state.list(|state| answers.get(state.number()? as usize))?;
        Some(set.into_iter().cloned().collect())
    })?;
    let objects: Vec<Option<Object>> = state.list(|state| {
        let object = Object { digest: state.digest()?, size: state.number()?, is_dxil: state.number()? != 0 };
        Some(store.has(object).then_some(object))
    })?;
    let mut records = FxHashMap::default();
    for _ in 0..state.number()? {
        let (key, object, set) =
            (state.digest()?, objects.get(state.number()? as usize)?, sets.get(state.number()? as usize)?);
        records
            .extend(object.zip(set.clone()).map(|(object, dependencies)| (key, Record { key, object, dependencies })));
    }
    Some(records)
}

pub fn save<'a>(records: impl Iterator<Item = &'a Record>, compiler: Digest) -> Vec<u8> {
    let (mut answers, mut sets, mut objects) = (Numbering::default(), Numbering::default(), Numbering::default());
    let numbered = |record: &'a Record| {
        let set = sets.number(Arc::as_ptr(&record.dependencies).addr(), &record.dependencies);
        (record.key, objects.number(record.object, record.object), set)
    };
    let records: Vec<_> = records.map(numbered).collect();
    let sets: Vec<Vec<usize>> = sets
        .items
        .iter()
        .map(|set| set.iter().map(|answer| answers.number(&answer.question, answer)).collect())
        .collect();

    let mut state = Encoder::default();
    state.list(&answers.items, |state, answer| {
        state.bytes(answer.question.path.as_bytes());
        state.number(answer.question.ignoring_case.into());
        state.digest(answer.digest);
    });
    state.list(&sets, |state, set| state.list(set, |state, &answer| state.number(answer)));
    state.list(&objects.items, |state, object| {
        state.digest(object.digest);
        state.number(object.size as usize);
        state.number(object.is_dxil.into());
    });
    state.list(&records, |state, &(key, object, set)| {
        state.digest(key);
        state.number(object);
        state.number(set);
    });
    state.seal(compiler)
}

/// Numbers distinct things in the order in which they come.
struct Numbering<Key, Item> {
    numbers: FxHashMap<Key, usize>,
    items: Vec<Item>,
}

impl<Key, Item> Default for Numbering<Key, Item> {
    fn default() -> Self {
        Numbering { numbers: FxHashMap::default(), items: Vec::new() }
    }
}

impl<Key: Eq + std::hash::Hash, Item> Numbering<Key, Item> {
    fn number(&mut self, key: Key, item: Item) -> usize {
        *self.numbers.entry(key).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}
