//! SSL keys, which are certificates that Windows hosts trust.

use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use super::*;

/// Whether it is PEM around a DER sequence. Like MAAS, this does not look at the dates.
pub fn is_certificate(text: &str) -> bool {
    CertificateDer::from_pem_slice(text.as_bytes()).is_ok_and(|der| der.starts_with(&[0x30]))
}

pub fn list(call: &mut Call) -> Result<Vec<SslKey>> {
    Ok(call.world.ssl_keys.select(|key| key.owner == call.user))
}

pub fn read(call: &mut Call) -> Result<SslKey> {
    let key = found(call.world.ssl_keys.by_id(call.arg(0)))?;
    if key.owner != call.user {
        return Err(Error::Page(403, "Can't get a key you don't own.".into()));
    }
    Ok(key)
}

pub fn create(call: &mut Call) -> Result<Created<Value>> {
    let (owner, key) = (call.user, sent_key(call)?);
    if !is_certificate(key) {
        return Err(Error::field("key", "Invalid SSL key."));
    }
    let keys = &mut call.world.ssl_keys;
    if keys.iter().any(|other| other.owner == owner && other.key == key) {
        return Err(Error::field("key", DUPLICATE_KEY));
    }
    let id = keys.next_id();
    keys.put(SslKey { id, owner, key: key.into() });
    Ok(new_key(id, key))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let key = found(call.world.ssl_keys.by_id(call.arg(0)))?;
    require_own_key(call, key.owner)?;
    call.world.ssl_keys.remove(key.id);
    Ok(())
}
