//! Whether BIND serves what MAAS holds. Before 3.7, some changes reach it only with a full reload.

#[derive(Clone, Default)]
pub struct Bind {
    pub is_stale: bool,
    /// Whether the next change that is published brings a full reload.
    reload_is_due: bool,
}

impl Bind {
    /// Takes note of a write that succeeded, in the collection that `path` begins with.
    pub fn note_write(&mut self, path: &str) {
        match path.split('/').next() {
            Some("domains" | "subnets") => self.reload_is_due = true,
            Some("dnsresources" | "dnsresourcerecords") if self.reload_is_due => {
                *self = Self::default()
            }
            Some("dnsresourcerecords") => self.is_stale = true,
            _ => {}
        }
    }
}
