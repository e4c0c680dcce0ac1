use plugin::model::{Spelled, Spelling};

use crate::prelude::*;

/// A certificate of the provider's own user, which the Windows hosts that the user deploys accept
/// for WinRM.
#[derive(Resource)]
#[tf(name = "ssl_key", subcategory = "Users and keys")]
#[tf(reads = api::SslKey, writes = api::SslKeyParams)]
pub struct SslKey {
    /// The key's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::SslKeyId>>,
    /// An X.509 certificate in PEM form, without its private key. MAAS does not check its dates.
    #[tf(replace, key)]
    key: Spelled<Certificate>,
}

/// Line ends, and white space around a line, mean nothing.
pub struct Certificate;

impl Spelling for Certificate {
    fn canonical(text: &str) -> Result<String, String> {
        // MAAS would take it, store it in clear and hand it to machines.
        if text.contains("PRIVATE KEY-----") {
            return Err("This holds a private key. Give only the certificate.".to_owned());
        }
        if !text.contains("-----BEGIN CERTIFICATE-----") {
            return Err("Expected a certificate in PEM form.".to_owned());
        }
        Ok(text.trim().lines().flat_map(|line| [line.trim(), "\n"]).collect())
    }
}

default_lifecycle!(SslKey);

impl Plain for SslKey {
    fn address(&self) -> Result<api::SslKeyId> {
        self.id.get()
    }
}
