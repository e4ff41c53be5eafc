use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Remembers a value for each key. No lock is held while a value is made, because rayon may run another
/// task that asks for it on the same thread; two threads may therefore both make one.
#[derive(Debug)]
pub struct Memo<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Memo<T> {
    pub fn get(&self, key: &str, make: impl FnOnce() -> T) -> Arc<T> {
        self.known(key).unwrap_or_else(|| {
            let made = Arc::new(make());
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(known.entry(key.to_owned()).or_insert(made))
        })
    }

    pub fn known(&self, key: &str) -> Option<Arc<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub fn entries(&self) -> Vec<(String, Arc<T>)> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.iter().map(|(key, value)| (key.clone(), Arc::clone(value))).collect()
    }
}
