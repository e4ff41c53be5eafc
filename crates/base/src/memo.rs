use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Remembers a value for each key. No lock is held while a value is made, because rayon may run another
/// task that asks for it on the same thread; two threads may therefore both make one.
#[derive(Debug)]
pub struct Memo<T> {
    known: Mutex<HashMap<String, Arc<T>>>,
    most: usize,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self::of_at_most(usize::MAX)
    }
}

/// A panic in one request must not lock out the next.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Memo<T> {
    /// Makes a memo that may outlive a call. It starts afresh when it is full.
    pub fn of_at_most(most: usize) -> Self {
        Self { known: Mutex::default(), most }
    }

    pub fn get(&self, key: &str, make: impl FnOnce() -> T) -> Arc<T> {
        self.known(key).unwrap_or_else(|| {
            let made = Arc::new(make());
            let mut known = lock(&self.known);
            if known.len() >= self.most {
                known.clear();
            }
            Arc::clone(known.entry(key.to_owned()).or_insert(made))
        })
    }

    pub fn known(&self, key: &str) -> Option<Arc<T>> {
        lock(&self.known).get(key).cloned()
    }

    pub fn entries(&self) -> Vec<(String, Arc<T>)> {
        lock(&self.known).iter().map(|(key, value)| (key.clone(), Arc::clone(value))).collect()
    }
}
