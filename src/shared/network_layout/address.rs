//! A static address, with or without a prefix length.

use std::net::IpAddr;

use ipnet::IpNet;
use plugin::model::Attr;
use plugin::{ToValue, Type, Value};

use crate::shared::spellings::zeros_hint;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub IpAddr, pub Option<u8>);

impl ToValue for Address {
    fn to_value(&self) -> Value {
        Value::String(self.plain())
    }
}

impl Attr for Address {
    type Plain = String;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, String> {
        let text = String::decode(value)?;
        let (address, length) = match text.trim().split_once('/') {
            Some((address, length)) => (address, Some(length)),
            None => (text.trim(), None),
        };
        let parse = || {
            let address = address.parse().ok()?;
            let Some(length) = length else { return Some(Self(address, None)) };
            Some(Self(address, Some(IpNet::new(address, length.parse().ok()?).ok()?.prefix_len())))
        };
        parse().ok_or_else(|| {
            let hint = zeros_hint(&text);
            format!(
                "{text:?} is not an address, such as \"192.0.2.10\" or \"192.0.2.10/24\".{hint}"
            )
        })
    }

    fn plain(&self) -> String {
        self.1.map_or_else(|| self.0.to_string(), |length| format!("{}/{length}", self.0))
    }

    /// The subnet decides the prefix length, so leaving that out changes nothing.
    fn same(left: &Value, right: &Value) -> bool {
        Self::decode(left).ok().zip(Self::decode(right).ok()).is_some_and(|(left, right)| {
            left.0 == right.0 && left.1.zip(right.1).is_none_or(|(one, other)| one == other)
        })
    }
}
