//! A set of subarchitectures or labels.

use plugin::model::{Attr, Set};
use plugin::{ToValue, Type, Value};

/// An empty one would select nothing in MAAS, so it means `*`, as it does in canonical/maas.
pub struct Filter(Set<String>);

impl Filter {
    pub fn everything() -> Vec<String> {
        vec!["*".to_owned()]
    }
}

impl ToValue for Filter {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl Attr for Filter {
    type Plain = Vec<String>;

    fn ty() -> Type {
        Set::<String>::ty()
    }

    fn decode(value: &Value) -> Result<Self, String> {
        Set::decode(value).map(Self)
    }

    fn plain(&self) -> Vec<String> {
        if self.0.is_empty() { Self::everything() } else { self.0.plain() }
    }

    /// `held` is MAAS's value, in which empty does not mean `*`.
    fn same(wanted: &Value, held: &Value) -> bool {
        let sent = Self::decode(wanted).map(|it| it.plain().to_value());
        sent.is_ok_and(|sent| Set::<String>::same(&sent, held))
    }
}
