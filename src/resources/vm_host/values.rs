//! The values of a VM host that have an equality of their own.

use plugin::model::Attr;
use plugin::{ToValue, Type, Value};

use crate::prelude::*;

/// MAAS gives it to every VM host, at every save.
const CONSOLE_TAG: &str = "pod-console-logging";

/// Tags, among which MAAS's own makes no difference.
pub struct HostTags(Set<Word>);

impl HostTags {
    pub fn without_automatic(tags: &[String]) -> Vec<String> {
        tags.iter().filter(|tag| *tag != CONSOLE_TAG).cloned().collect()
    }
}

impl ToValue for HostTags {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl Attr for HostTags {
    type Plain = Vec<String>;

    fn ty() -> Type {
        Set::<Word>::ty()
    }

    fn decode(value: &Value) -> Result<Self, String> {
        Set::decode(value).map(Self)
    }

    fn plain(&self) -> Vec<String> {
        self.0.plain()
    }

    fn check(value: &Value) -> Result<(), String> {
        Set::<Word>::check(value)
    }

    fn same(left: &Value, right: &Value) -> bool {
        let own = |tags: &Value| {
            let names = Vec::from_iter(tags.items().iter().filter_map(Value::text));
            Self::without_automatic(&names).to_value()
        };
        Set::<Word>::same(&own(left), &own(right))
    }
}

/// An over-commit ratio. MAAS keeps fewer of its digits than Terraform does.
pub struct Ratio(f64);

impl ToValue for Ratio {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl Attr for Ratio {
    type Plain = f64;

    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self, String> {
        f64::decode(value).map(Self)
    }

    fn plain(&self) -> f64 {
        self.0
    }

    fn check(value: &Value) -> Result<(), String> {
        if value.is_known() && !(0.0..=10.0).contains(&f64::decode(value)?) {
            return Err(format!("Expected a number from 0 to 10, not {value}."));
        }
        Ok(())
    }

    fn same(left: &Value, right: &Value) -> bool {
        let both = f64::decode(left).ok().zip(f64::decode(right).ok());
        both.is_some_and(|(left, right)| (left - right).abs() < 1e-9)
    }
}
