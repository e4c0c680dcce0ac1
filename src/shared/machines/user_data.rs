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
