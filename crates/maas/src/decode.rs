//! Decodes replies into types that derive `Deserialize`.
//!
//! A field that is missing, or is of another type, makes its object unreadable. Read as empty or
//! false, it would say that a bond is gone or that a machine is not locked. Fields that we do not
//! know are ignored.
//!
//! serde reads a missing `Option` as `None`, unless the field has `deserialize_with`. So each
//! `Option` that MAAS always sends names [`nullable`] or [`object_or_null`].

use std::fmt;

use secrecy::SecretString;
use serde::de::{DeserializeOwned, Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::error::Category;
use serde_path_to_error::Segment;

/// Why a reply cannot be decoded. It holds no value from the reply, since that could be a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("it ends too early")]
    Truncated,
    #[error("it is not JSON, or is nested over 128 levels deep")]
    NotJson,
    #[error("it is not what was asked for")]
    OtherShape,
    /// The names of the fields that lead to the fault, joined with dots.
    #[error("it has no usable `{0}`")]
    Field(String),
}

impl From<serde_json::Error> for Unreadable {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            Category::Eof => Self::Truncated,
            Category::Data => Self::OtherShape,
            Category::Syntax | Category::Io => Self::NotJson,
        }
    }
}

impl From<serde_path_to_error::Error<serde_json::Error>> for Unreadable {
    fn from(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        let fields = error.path().iter().filter_map(|segment| match segment {
            Segment::Map { key } => Some(key.as_str()),
            _ => None,
        });
        // The path to a missing field ends at its object, and only the message names the field.
        let message = error.inner().to_string();
        let missing = message.strip_prefix("missing field `").and_then(|it| it.strip_suffix('`'));
        let path = Vec::from_iter(fields.chain(missing)).join(".");
        if path.is_empty() { Self::OtherShape } else { Self::Field(path) }
    }
}

/// What the body of a reply can be decoded into.
pub trait Payload: Sized + Send + 'static {
    fn from_body(body: &[u8]) -> Result<Self, Unreadable>;
}

impl<T: DeserializeOwned + Send + 'static> Payload for T {
    fn from_body(body: &[u8]) -> Result<Self, Unreadable> {
        // The syntax is checked first, so that a reply that was cut off is always seen as such.
        from_value(&serde_json::from_slice(body)?)
    }
}

/// A list without its stand-ins, such as the space `undefined`, which have the id -1.
pub struct List<T>(pub Vec<T>);

impl<T: DeserializeOwned + Send + 'static> Payload for List<T> {
    fn from_body(body: &[u8]) -> Result<Self, Unreadable> {
        let entries = each_entry(body, |entry| match entry.get("id").and_then(Value::as_i64) {
            Some(-1) => Ok(None),
            _ => from_value(entry).map(Some),
        });
        Ok(Self(entries?.into_iter().flatten().collect()))
    }
}

pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, Unreadable> {
    Ok(serde_path_to_error::deserialize(value)?)
}

/// Decodes a list one entry at a time. As a whole, the JSON of a large fleet takes gigabytes.
pub fn each_entry<T>(
    body: &[u8],
    decode: fn(&Value) -> Result<T, Unreadable>,
) -> Result<Vec<T>, Unreadable> {
    let mut reader = serde_json::Deserializer::from_slice(body);
    let entries = reader.deserialize_seq(Entries(decode))?;
    reader.end()?;
    entries.into_iter().collect()
}

struct Entries<T>(fn(&Value) -> T);

impl<'de, T> Visitor<'de> for Entries<T> {
    type Value = Vec<T>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = list.next_element()? {
            entries.push(self.0(&entry));
        }
        Ok(entries)
    }
}

/// For a field that holds an object or null.
pub fn object_or_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    Option::deserialize(field)
}

/// For text that `Debug` must not show.
pub fn secret<'de, D: Deserializer<'de>>(field: D) -> Result<SecretString, D::Error> {
    String::deserialize(field).map(SecretString::from)
}

/// For a number that MAAS may write with a fraction, or as text.
pub fn number<'de, D: Deserializer<'de>>(field: D) -> Result<i64, D::Error> {
    convert(&Value::deserialize(field)?).ok_or_else(|| D::Error::custom("not a number"))
}

/// For a field that may be unset, which MAAS writes as null in one reply and as `""` in the next.
pub fn nullable<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    field: D,
) -> Result<T, D::Error> {
    match Value::deserialize(field)? {
        unset if unset.is_null() || unset == "" => Ok(T::default()),
        value => convert(&value).ok_or_else(|| D::Error::custom("of another type")),
    }
}

/// Reads what cannot be understood as unset. Only for a field that decides neither what exists nor
/// what is safe.
pub fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    field: D,
) -> Result<T, D::Error> {
    Ok(nullable(Value::deserialize(field)?).unwrap_or_default())
}

/// MAAS keeps some values as they were sent, so a number or a flag may come as text, and the reverse.
fn convert<T: DeserializeOwned>(value: &Value) -> Option<T> {
    let read = |value: &Value| T::deserialize(value).ok();
    read(value).or_else(|| match value {
        Value::String(text) => match text.parse::<i64>() {
            Ok(number) => read(&number.into()),
            Err(_) => read(&text.to_ascii_lowercase().parse::<bool>().ok()?.into()),
        },
        Value::Number(number) => {
            read(&number.to_string().into()).or_else(|| read(&(number.as_f64()? as i64).into()))
        }
        _ => None,
    })
}
