//! Results that are kept from one run to the next, until a file that they were made from changes.

use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use derive_where::derive_where;
use rustc_hash::FxHashMap;

use crate::discover::{Changes, Reads};
use crate::extract::Context;
use crate::render::ParseCache;

#[derive_where(Default)]
pub struct ResultCache<K, T>(RwLock<FxHashMap<K, Arc<Entry<T>>>>);

#[derive(Clone)]
struct Entry<T> {
    result: T,
    /// The files and folders that were looked at to make the result.
    reads: Reads,
}

impl<K: Eq + Hash, T: Clone> ResultCache<K, T> {
    /// `compute` may depend on nothing but the key, the configuration and what it reads through its context.
    pub fn get(&self, context: Context, key: K, compute: impl FnOnce(Context) -> T) -> T {
        if let Some(entry) = self.entry(&key) {
            return entry.result.clone();
        }
        let (files, recorder) = context.cache.files.recorded();
        // A shared cache would hide the reads that some other piece of work had made first.
        let cache = &ParseCache::new(&files, context.cache.relevance);
        let result = compute(Context { cache, ..context });
        let entry = Entry {
            result: result.clone(),
            reads: recorder.take(),
        };
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        entries.insert(key, Arc::new(entry));
        result
    }

    fn entry(&self, key: &K) -> Option<Arc<Entry<T>>> {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        entries.get(key).cloned()
    }

    /// Drops the results that were made from a changed file, and returns them.
    pub fn forget(&mut self, changes: &Changes) -> Vec<(K, T)> {
        let entries = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        let outdated = entries.extract_if(|_, entry| entry.reads.are_outdated_by(changes));
        outdated
            .map(|(key, entry)| (key, Arc::unwrap_or_clone(entry).result))
            .collect()
    }
}
