//! Decoding of replies.
//!
//! A field that is missing, or is of another type, makes its object unreadable. Read as empty or
//! false, it would say that a bond is gone or that a machine is not locked. Fields that we do not
//! know are ignored, and the functions in [`field`] mark those that MAAS may leave empty.

use std::fmt;

use serde_json::Value;

/// Where in a reply decoding stopped. It holds names of fields and no value, which could be secret.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unreadable(Vec<&'static str>);

impl Unreadable {
    /// How its message starts, which tells it from serde's own.
    pub(super) const OPENING: &str = "it has no usable ";

    pub(super) fn within(mut self, field: &'static str) -> Self {
        self.0.insert(0, field);
        self
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [] => write!(f, "{}object", Self::OPENING),
            path => write!(f, "{}`{}`", Self::OPENING, path.join(".")),
        }
    }
}

pub type Decoded<T> = Result<T, Unreadable>;

/// A value that can be taken from a reply.
pub trait Decode: Sized {
    fn decode(value: &Value) -> Decoded<Self>;
}

impl Decode for String {
    fn decode(value: &Value) -> Decoded<Self> {
        match value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(Unreadable::default()),
        }
    }
}

impl Decode for bool {
    fn decode(value: &Value) -> Decoded<Self> {
        let spelled = || value.as_str()?.to_ascii_lowercase().parse().ok();
        value.as_bool().or_else(spelled).ok_or_else(Unreadable::default)
    }
}

impl Decode for i64 {
    fn decode(value: &Value) -> Decoded<Self> {
        // The cast saturates, which suits the size of an IPv6 range.
        let whole = value.as_i64().or_else(|| value.as_f64().map(|number| number as i64));
        whole.or_else(|| value.as_str()?.parse().ok()).ok_or_else(Unreadable::default)
    }
}

impl Decode for u64 {
    fn decode(value: &Value) -> Decoded<Self> {
        i64::decode(value)?.try_into().map_err(|_| Unreadable::default())
    }
}

/// MAAS writes an unset value as null in one reply and as `""` in the next.
impl<T: Decode> Decode for Option<T> {
    fn decode(value: &Value) -> Decoded<Self> {
        if value.is_null() || value == "" { Ok(None) } else { T::decode(value).map(Some) }
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode(value: &Value) -> Decoded<Self> {
        T::decode(value).map(Box::new)
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(value: &Value) -> Decoded<Self> {
        value.as_array().ok_or_else(Unreadable::default)?.iter().map(T::decode).collect()
    }
}

/// The ways to read a field. Each gets `None` if the reply lacks it.
pub(super) mod field {
    use super::{Decode, Decoded, Unreadable, Value};

    pub fn required<T: Decode>(value: Option<&Value>) -> Decoded<T> {
        T::decode(value.ok_or_else(Unreadable::default)?)
    }

    /// For a field that MAAS's database lets be null, where that means empty.
    pub fn nullable<T: Decode + Default>(value: Option<&Value>) -> Decoded<T> {
        required::<Option<T>>(value).map(Option::unwrap_or_default)
    }

    /// For a field that MAAS sends only where it applies, or only in some releases.
    pub fn if_sent<T: Decode + Default>(value: Option<&Value>) -> Decoded<T> {
        value.map_or_else(|| Ok(T::default()), |value| nullable(Some(value)))
    }

    /// Like [`if_sent`], for a text where `""` and absence differ.
    pub fn keeping_empty(value: Option<&Value>) -> Decoded<Option<String>> {
        value.filter(|value| !value.is_null()).map(String::decode).transpose()
    }

    /// Never fails. Only for a field that decides neither what exists nor what is safe.
    pub fn lenient<T: Decode + Default>(value: Option<&Value>) -> Decoded<T> {
        Ok(required(value).unwrap_or_default())
    }
}

/// Declares a reply struct. `= "name"` gives MAAS's name for a field where it cannot be ours, and
/// `=> way` names a function of [`field`] to use in place of `required`.
macro_rules! reply {
    ($(#[$doc:meta])* pub struct $name:ident {
        $($(#[$field_doc:meta])* pub $field:ident: $type:ty $(= $wire:literal)? $(=> $way:ident)?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $crate::decode::Decode for $name {
            fn decode(value: &serde_json::Value) -> $crate::decode::Decoded<Self> {
                use $crate::decode::Unreadable;
                let fields = value.as_object().ok_or_else(Unreadable::default)?;
                Ok(Self {
                    $($field: {
                        let name = [$($wire,)? stringify!($field)][0];
                        let read = reply!(@way $($way)?);
                        read(fields.get(name)).map_err(|fault| fault.within(name))?
                    },)*
                })
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(reply: D) -> Result<Self, D::Error> {
                let value = <serde_json::Value as serde::Deserialize>::deserialize(reply)?;
                $crate::decode::Decode::decode(&value).map_err(serde::de::Error::custom)
            }
        }
    };
    (@way) => { $crate::decode::field::required };
    (@way $way:ident) => { $crate::decode::field::$way };
}
pub(super) use reply;

/// An entry of a list; empty for the stand-ins with id -1, such as the space `undefined`.
pub(super) struct Entry<T>(pub Option<T>);

impl<'de, T: Decode> serde::Deserialize<'de> for Entry<T> {
    fn deserialize<D: serde::Deserializer<'de>>(reply: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(reply)?;
        if value.get("id").and_then(Value::as_i64) == Some(-1) {
            return Ok(Self(None));
        }
        T::decode(&value).map(|object| Self(Some(object))).map_err(serde::de::Error::custom)
    }
}
