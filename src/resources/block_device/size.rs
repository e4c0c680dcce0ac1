//! The type of `size_gigabytes`.

use plugin::model::Attr;
use plugin::{ToValue, Type, Value};

/// The size of a disk in GB, where 0 stands for whatever MAAS measured.
pub struct DiskSize(i64);

impl ToValue for DiskSize {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl Attr for DiskSize {
    type Plain = Option<i64>;

    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self, String> {
        i64::decode(value).map(Self)
    }

    fn plain(&self) -> Option<i64> {
        Some(self.0).filter(|size| *size != 0)
    }

    fn same(wanted: &Value, held: &Value) -> bool {
        wanted == held || *wanted == Value::Int(0)
    }
}
