//! Tolerant decoding of replies.
//!
//! One odd field of one machine must not fail a list of thousands, so a field that is missing,
//! null or of another type takes its default. Only an object's key is required: without that rule
//! any JSON at all would pass for fabric 0.

use serde_json::Value;

/// A value that can be taken from a reply. `None` means that it is not usable.
pub trait Decode: Sized {
    fn decode(value: Value) -> Option<Self>;
}

impl Decode for String {
    fn decode(value: Value) -> Option<Self> {
        match value {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }
}

impl Decode for bool {
    fn decode(value: Value) -> Option<Self> {
        value.as_bool().or_else(|| value.as_str()?.to_ascii_lowercase().parse().ok())
    }
}

impl Decode for i64 {
    fn decode(value: Value) -> Option<Self> {
        // The cast saturates, which suits the size of an IPv6 range.
        let whole = value.as_i64().or_else(|| value.as_f64().map(|number| number as i64));
        whole.or_else(|| value.as_str()?.parse().ok())
    }
}

impl Decode for u64 {
    fn decode(value: Value) -> Option<Self> {
        i64::decode(value)?.try_into().ok()
    }
}

/// MAAS writes an unset value as null in one reply and as `""` in the next.
impl<T: Decode> Decode for Option<T> {
    fn decode(value: Value) -> Option<Self> {
        Some(if value.as_str() == Some("") { None } else { T::decode(value) })
    }
}

/// Decodes an optional text where `""` and absence differ.
pub(super) fn keeping_empty(value: Value) -> Option<Option<String>> {
    Some(String::decode(value))
}

impl<T: Decode> Decode for Box<T> {
    fn decode(value: Value) -> Option<Self> {
        T::decode(value).map(Box::new)
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(value: Value) -> Option<Self> {
        let Value::Array(items) = value else { return None };
        Some(items.into_iter().filter_map(T::decode).collect())
    }
}

/// Declares a reply struct. A first field marked `@key` is required; `= "name"` gives MAAS's name
/// for a field where it cannot be ours, and `=> function` decodes it in another way.
macro_rules! reply {
    ($(#[$doc:meta])* pub struct $name:ident {
        $(@key $(#[$key_doc:meta])* pub $key:ident: $key_type:ty,)?
        $($(#[$field_doc:meta])* pub $field:ident: $type:ty $(= $wire:literal)? $(=> $with:path)?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$key_doc])* pub $key: $key_type,)?
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $crate::maas::decode::Decode for $name {
            fn decode(value: serde_json::Value) -> Option<Self> {
                let serde_json::Value::Object(mut fields) = value else { return None };
                Some(Self {
                    $($key: <$key_type>::decode(fields.remove(stringify!($key))?)?,)?
                    $($field: fields
                        .remove([$($wire,)? stringify!($field)][0])
                        .and_then([$($with,)? <$type>::decode][0])
                        .unwrap_or_default(),)*
                })
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(reply: D) -> Result<Self, D::Error> {
                $crate::maas::decode::required(serde::Deserialize::deserialize(reply)?)
            }
        }
    };
}
pub(super) use reply;

pub(super) fn required<T: Decode, E: serde::de::Error>(value: Value) -> Result<T, E> {
    T::decode(value).ok_or_else(|| E::custom("not the object that was asked for"))
}

/// An entry of a list; empty for the stand-ins with id -1, such as the space `undefined`.
pub(super) struct Entry<T>(pub Option<T>);

impl<'de, T: Decode> serde::Deserialize<'de> for Entry<T> {
    fn deserialize<D: serde::Deserializer<'de>>(reply: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(reply)?;
        if value.get("id").and_then(Value::as_i64) == Some(-1) {
            return Ok(Self(None));
        }
        required(value).map(|object| Self(Some(object)))
    }
}
