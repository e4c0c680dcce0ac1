//! The spellings of an uploaded image's arguments.

use plugin::model::Spelling;

/// MAAS drops `custom/`.
pub struct ImageName;

impl Spelling for ImageName {
    fn canonical(text: &str) -> Result<String, String> {
        let name = text.trim().strip_prefix("custom/").unwrap_or(text.trim());
        let limit = if text.trim() == name { 2 } else { 1 };
        if name.split('/').count() > limit || name.split('/').any(str::is_empty) {
            return Err(format!("{text:?} is not a name such as \"custom/gold\" or \"rhel/9\"."));
        }
        Ok(name.to_owned())
    }
}

/// MAAS needs the subarchitecture too.
pub struct Architecture;

impl Spelling for Architecture {
    fn canonical(text: &str) -> Result<String, String> {
        match text.trim() {
            "" => Err("Expected an architecture such as \"amd64/generic\".".to_owned()),
            whole if whole.contains('/') => Ok(whole.to_owned()),
            arch => Ok(format!("{arch}/generic")),
        }
    }
}

/// MAAS stores it in lower case.
pub struct BaseImage;

impl Spelling for BaseImage {
    fn canonical(text: &str) -> Result<String, String> {
        match Vec::from_iter(text.trim().split('/')).as_slice() {
            [os, release] if !os.is_empty() && !release.is_empty() => {
                Ok(text.trim().to_lowercase())
            }
            _ => Err(format!("{text:?} is not a release such as \"ubuntu/noble\".")),
        }
    }
}

pub struct Sha256;

impl Spelling for Sha256 {
    fn canonical(text: &str) -> Result<String, String> {
        let hash = text.trim().to_ascii_lowercase();
        if hash.len() != 64 || !hash.bytes().all(|it| it.is_ascii_hexdigit()) {
            return Err("Expected 64 hexadecimal digits, as `filesha256` gives them.".to_owned());
        }
        Ok(hash)
    }
}
