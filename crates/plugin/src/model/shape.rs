//! The declared structure of a `dynamic` attribute, and how a value is brought into it.
//!
//! Terraform converts nothing for such an attribute. The plan and the state hold the value as it
//! was written, and a type's code gets it [normalized](normalize).

use crate::schema::{Attribute, Mode};
use crate::{Object, Type, Value};

/// What is declared for one place in a value.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    /// The innermost attribute around this place. Its rules apply to each scalar in it.
    pub attribute: &'a Attribute,
    ty: &'a Type,
}

pub enum Kind<'a> {
    Scalar,
    List(Shape<'a>),
    Set(Shape<'a>),
    Map(Shape<'a>),
    Object(Vec<&'a Attribute>),
}

impl<'a> Shape<'a> {
    pub fn of(attribute: &'a Attribute) -> Self {
        Self { attribute, ty: &attribute.ty }
    }

    pub fn kind(self) -> Kind<'a> {
        match self.ty {
            Type::List(ty) => Kind::List(Self { ty, ..self }),
            Type::Set(ty) => Kind::Set(Self { ty, ..self }),
            Type::Map(ty) => Kind::Map(Self { ty, ..self }),
            Type::Object(_) => Kind::Object(self.attribute.dynamic_keys()),
            _ => Kind::Scalar,
        }
    }

    /// `""`, `0`, `false`, `[]` or `{}`.
    pub fn empty(self) -> Value {
        match self.ty {
            Type::Bool => Value::Bool(false),
            Type::Number => Value::Int(0),
            Type::String => Value::String(String::new()),
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => Value::List(Vec::new()),
            Type::Map(_) | Type::Object(_) | Type::Dynamic => Value::Map(Object::default()),
        }
    }

    /// Whether `value` is null, [empty](Self::empty), or an object of nothing else.
    pub fn is_empty(self, value: &Value) -> bool {
        match (self.kind(), value) {
            (_, Value::Null) => true,
            (Kind::Map(_), Value::Map(map)) => entries(map).next().is_none(),
            (Kind::Object(fields), Value::Map(object)) => {
                fields.iter().all(|field| Self::of(field).is_empty(object.get(field.name)))
            }
            _ => self.convert(value) == self.empty(),
        }
    }

    /// Converts a scalar as Terraform would for an attribute of this type. Any other value is left
    /// for validation to refuse.
    pub fn convert(self, value: &Value) -> Value {
        let converted = match (self.ty, value) {
            (Type::String, Value::Bool(_) | Value::Int(_) | Value::Decimal(_)) => {
                Some(Value::String(value.to_string()))
            }
            (Type::Number, Value::String(text) | Value::Decimal(text)) => number(text),
            (Type::Bool, Value::String(text)) => match text.as_str() {
                "true" | "1" => Some(Value::Bool(true)),
                "false" | "0" => Some(Value::Bool(false)),
                _ => None,
            },
            _ => None,
        };
        converted.unwrap_or_else(|| value.clone())
    }

    fn normalize(self, value: &Value) -> Value {
        match (self.kind(), value) {
            (Kind::List(item) | Kind::Set(item), Value::List(items)) => {
                Value::List(items.iter().map(|value| item.normalize(value)).collect())
            }
            (Kind::Map(item), Value::Map(map)) => {
                Value::Map(entries(map).map(|(key, value)| (key, item.normalize(value))).collect())
            }
            (Kind::Object(fields), Value::Map(object)) => {
                let field = |it: &&Attribute| (it.name, normalize(it, object.get(it.name)));
                Value::Map(fields.iter().map(field).collect())
            }
            _ => self.convert(value),
        }
    }
}

/// `value` in the declared types, with defaults and without null entries.
pub fn normalize(attribute: &Attribute, value: &Value) -> Value {
    Shape::of(attribute).normalize(or_unset(attribute, value))
}

/// `value`, or if that is null, what leaving the attribute unset stands for.
pub fn or_unset<'a>(attribute: &'a Attribute, value: &'a Value) -> &'a Value {
    match (value, &attribute.mode, &attribute.unset) {
        (Value::Null, Mode::Default(unset), _) | (Value::Null, _, Some(unset)) => unset,
        _ => value,
    }
}

/// The entries of a map. A null one counts as left out, so that an entry can be conditional.
pub fn entries(map: &Object) -> impl Iterator<Item = (&String, &Value)> {
    map.0.iter().filter(|(_, value)| !value.is_null())
}

/// Reads `1e3` and `9000.00` as whole numbers too.
fn number(text: &str) -> Option<Value> {
    match Value::number(text)? {
        Value::Decimal(_) => Value::number(&text.parse::<f64>().ok()?.to_string()),
        whole => Some(whole),
    }
}
