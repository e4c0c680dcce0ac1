//! User data for cloud-init.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use crate::prelude::*;

/// The bytes that cloud-init gets. `cloudinit_config` and `base64gzip` give base64.
pub fn payload(user_data: &Secret) -> Vec<u8> {
    let text = user_data.expose();
    let decoded = BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""));
    decoded.unwrap_or_else(|_| text.as_bytes().to_vec())
}

/// Refuses a request that MAAS would refuse only after the machine was allocated or released.
pub fn require_fits(request: &api::DeployParams) -> Result<()> {
    let (size, limit) = (request.body_bytes(), api::MAX_BODY_BYTES);
    if size <= limit {
        return Ok(());
    }
    let detail = format!(
        "Encoded, it makes a request of {size} bytes, and MAAS's limit is {limit}. Have \
             cloud-init download large files, or compress it with `base64gzip`."
    );
    Err(Diagnostic::error("The user data is too large", detail))
}
