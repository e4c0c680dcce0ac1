//! Sizes as people write them.

use crate::storage::Size;
use crate::storage::sizes::{ALIGNMENT, GIB, MIB};

/// The largest first.
const UNITS: [(&str, i64); 9] = [
    ("TiB", GIB << 10),
    ("TB", 1_000_000_000_000),
    ("GiB", GIB),
    ("GB", 1_000_000_000),
    ("MiB", MIB),
    ("MB", 1_000_000),
    ("KiB", 1 << 10),
    ("kB", 1000),
    ("B", 1),
];
/// Far above any disk, and low enough for sums not to overflow.
const LARGEST: f64 = (1u64 << 52) as f64;

fn split(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    Some((number.parse().ok()?, unit.trim()))
}

/// Reads a number with a unit, in either letter case.
pub fn parse_bytes(text: &str) -> Result<i64, String> {
    let bytes = split(text).and_then(|(number, unit)| {
        let (_, scale) = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
        Some((number * *scale as f64).round()).filter(|bytes| *bytes <= LARGEST)
    });
    bytes.map(|bytes| bytes as i64).ok_or_else(|| {
        format!(
            "{text:?} is not a size with a unit, such as \"512MiB\" or \"1.5TB\". The units are \
             B, kB, MB, GB, TB, KiB, MiB, GiB and TiB."
        )
    })
}

/// Reads the size of a partition or a volume. Empty text means the rest.
pub fn parse_size(text: &str) -> Result<Size, String> {
    match split(text) {
        None if text.is_empty() => Ok(Size::Rest),
        Some((percent, "%")) => match (percent * 100.0).round() as i64 {
            share @ 1..=Size::WHOLE => Ok(Size::Share(share)),
            _ => Err(format!("{text:?} is not a percentage from 0.01% to 100%.")),
        },
        _ => match parse_bytes(text).map_err(|why| format!("{why} A percentage will do too."))? {
            bytes @ ALIGNMENT.. => Ok(Size::Bytes(bytes)),
            _ => Err(format!("{text:?} is less than 4MiB, the least that MAAS makes.")),
        },
    }
}

/// In the largest unit that loses nothing.
pub fn exact(bytes: i64) -> String {
    let (unit, scale) = UNITS.into_iter().find(|(_, scale)| bytes % scale == 0).unwrap_or(("B", 1));
    format!("{}{unit}", bytes / scale)
}

/// What [`parse_size`] reads as this size.
pub fn spell(size: Size) -> String {
    match size {
        Size::Rest => String::new(),
        Size::Share(_) => size.to_string(),
        Size::Bytes(bytes) => exact(bytes),
        Size::Gigabytes(gigabytes) => format!("{gigabytes}GB"),
    }
}

/// For messages.
pub(super) fn roughly(bytes: i64) -> String {
    format!("{:.1} GB", bytes.max(0) as f64 / 1e9)
}
