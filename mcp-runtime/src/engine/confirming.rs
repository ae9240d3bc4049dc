//! The confirmations that this process is running. Under `shared` storage their claims are uncommitted rows, which no
//! query sees.

use std::sync::Mutex;

use crate::base::lock;

/// A fingerprint for each.
#[derive(Default)]
pub struct Confirming(Mutex<Vec<String>>);

pub struct Entered<'a>(&'a Confirming, String);

impl Confirming {
    pub fn holds(&self, fingerprint: &str) -> bool {
        lock(&self.0).iter().any(|running| running == fingerprint)
    }

    pub fn enter(&self, fingerprint: &str) -> Entered<'_> {
        lock(&self.0).push(fingerprint.to_owned());
        Entered(self, fingerprint.to_owned())
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        let mut running = lock(&self.0.0);
        running.iter().position(|other| *other == self.1).map(|index| running.swap_remove(index));
    }
}
