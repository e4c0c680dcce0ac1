//! Terraform's values and types.

use std::collections::BTreeMap;
use std::sync::Arc;

/// The type of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<String, Type>),
    /// Only inside a dynamic value.
    Tuple(Vec<Type>),
    /// Any type. Each value then comes with its own.
    Dynamic,
}

impl Type {
    /// The type of the element at `index` of a list, set or tuple.
    pub(crate) fn element(&self, index: usize) -> Option<&Self> {
        match self {
            Self::List(item) | Self::Set(item) => Some(item),
            Self::Tuple(items) => items.get(index),
            _ => None,
        }
    }

    /// The type of the value under `key` in a map or object.
    pub(crate) fn member(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Map(item) => Some(item),
            Self::Object(fields) => fields.get(key),
            _ => None,
        }
    }
}

/// A value in a configuration, a plan or the state.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    /// Known only after apply.
    Unknown,
    Bool(bool),
    Int(i64),
    /// Any other number, as text, so that it goes back exactly as it came.
    Decimal(String),
    String(String),
    /// A list, a set or a tuple.
    List(Vec<Value>),
    /// A map or an object.
    Map(Object),
    /// A reference whose target is known. Terraform sees only its spelling.
    ResolvedRef(Arc<ResolvedRef>),
}

/// What a reference points at.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ResolvedRef {
    /// The reference as it stands in the state.
    pub spelling: String,
    /// The target's immutable id.
    pub id: String,
    /// Every other way to name the target.
    pub aliases: Vec<String>,
    /// The target's name at the time of an import. An import spells the reference by id, whatever the
    /// configuration says, so only this ties a configured name to a target that is renamed later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported_as: Option<String>,
}

impl Value {
    /// The number that `text` spells, if it spells one.
    pub fn number(text: &str) -> Option<Self> {
        let whole = text.strip_suffix(".0").unwrap_or(text).parse().map(Self::Int).ok();
        let is_number = text.parse::<f64>().is_ok_and(|number| !number.is_nan());
        whole.or_else(|| is_number.then(|| Self::Decimal(text.to_owned())))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether no part of the value is unknown.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Map(object) => object.is_known(),
            _ => true,
        }
    }

    /// Whether this is null, or one of the values that clear a setting.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null | Self::Int(0) => true,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(object) => object.0.is_empty(),
            _ => false,
        }
    }

    /// A string, number or reference as text.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::String(text) | Self::Decimal(text) => Some(text.clone()),
            Self::Int(number) => Some(number.to_string()),
            Self::ResolvedRef(resolved) => Some(resolved.spelling.clone()),
            _ => None,
        }
    }

    /// The elements of a list, or else the value alone. Null has none.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Null => &[],
            Self::List(items) => items,
            other => std::slice::from_ref(other),
        }
    }

    /// Rebuilds the value from its [`items`](Self::items).
    pub fn map_items(&self, mut map: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Null => Self::Null,
            Self::List(items) => Self::List(items.iter().map(map).collect()),
            other => map(other),
        }
    }

    pub fn object(&self) -> Option<&Object> {
        match self {
            Self::Map(object) => Some(object),
            _ => None,
        }
    }
}

/// Shows a value much as HCL would.
impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Null => write!(out, "null"),
            Self::Unknown => write!(out, "(known after apply)"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Int(number) => write!(out, "{number}"),
            Self::Decimal(number) => write!(out, "{number}"),
            Self::String(text) => write!(out, "{text:?}"),
            Self::ResolvedRef(resolved) => write!(out, "{:?}", resolved.spelling),
            Self::List(items) => {
                let items: Vec<String> = items.iter().map(Self::to_string).collect();
                write!(out, "[{}]", items.join(", "))
            }
            Self::Map(object) => {
                let set = object.0.iter().filter(|(_, value)| !value.is_null());
                let pairs: Vec<String> =
                    set.map(|(key, value)| format!("{key} = {value}")).collect();
                write!(out, "{{{}}}", pairs.join(", "))
            }
        }
    }
}

/// Values by name. A missing name reads as null.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object(pub BTreeMap<String, Value>);

impl Object {
    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.to_owned(), value);
    }

    pub fn is_known(&self) -> bool {
        self.0.values().all(Value::is_known)
    }
}

impl<K: Into<String>> FromIterator<(K, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

/// Whatever can be shown to Terraform.
pub trait ToValue {
    fn to_value(&self) -> Value;
}

macro_rules! to_value {
    ($($source:ty),+ => |$it:ident| $value:expr) => {$(
        impl ToValue for $source {
            fn to_value(&self) -> Value {
                let $it = self;
                $value
            }
        }
    )+};
}

to_value!(Value => |it| it.clone());
to_value!(Object => |it| Value::Map(it.clone()));
to_value!(bool => |it| Value::Bool(*it));
to_value!(i64 => |it| Value::Int(*it));
to_value!(i32, u64, usize, f64 => |it| Value::number(&it.to_string()).unwrap_or_default());
to_value!(str, String, std::net::IpAddr => |it| Value::String(it.to_string()));

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_value).collect())
    }
}

impl<T: ToValue> ToValue for BTreeMap<String, T> {
    fn to_value(&self) -> Value {
        Value::Map(self.iter().map(|(key, value)| (key, value.to_value())).collect())
    }
}
