//! The attributes that take a VLAN's id, or 0 for no VLAN.

use maas::VlanId;
use plugin::model::Attr;
use plugin::{ToValue, Type, Value};
use serde::{Deserialize, Serialize};

/// A VLAN, or none. Configurations, the state and ledgers all write none as 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub struct VlanOrNone(pub Option<VlanId>);

impl From<u64> for VlanOrNone {
    fn from(number: u64) -> Self {
        Self((number != 0).then_some(VlanId(number)))
    }
}

impl From<VlanOrNone> for u64 {
    fn from(vlan: VlanOrNone) -> Self {
        vlan.0.map_or(0, Self::from)
    }
}

impl ToValue for VlanOrNone {
    fn to_value(&self) -> Value {
        u64::from(*self).to_value()
    }
}

impl Attr for VlanOrNone {
    type Plain = Option<VlanId>;

    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self, String> {
        u64::decode(value).map(Self::from)
    }

    fn plain(&self) -> Option<VlanId> {
        self.0
    }
}
