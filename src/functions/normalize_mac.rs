use crate::prelude::*;
use plugin::Function;

/// Spells a MAC address as MAAS does: in lower case, with colons.
#[derive(Model)]
#[tf(name = "normalize_mac")]
pub struct NormalizeMac {
    /// In either case, bare or separated by colons, dashes or dots.
    mac: Mac,
}

impl Function for NormalizeMac {
    type Output = Mac;

    fn call(self) -> Result<Mac> {
        Ok(self.mac)
    }
}
