//! Values as the protocol packs them.

use rmpv::Value as Packed;

use crate::{Object, Type, Value};

/// Far deeper than any schema, and shallow enough for any stack.
const MAX_DEPTH: usize = 128;

/// Empty input is null.
pub fn decode(mut bytes: &[u8], ty: &Type) -> Result<Value, String> {
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    let packed = rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH);
    unpack(packed.map_err(|error| error.to_string())?, ty).ok_or_else(|| mismatch(ty))
}

pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, String> {
    let (packed, mut bytes) = (pack(value, ty).ok_or_else(|| mismatch(ty))?, Vec::new());
    rmpv::encode::write_value(&mut bytes, &packed).map_err(|error| error.to_string())?;
    Ok(bytes)
}

fn mismatch(ty: &Type) -> String {
    format!("a value is not of the type {ty:?}")
}

fn unpack(packed: Packed, ty: &Type) -> Option<Value> {
    Some(match (packed, ty) {
        (Packed::Nil, _) => Value::Null,
        // Extension 0 is an unknown, and 12 one with refinements, for which we have no use.
        (Packed::Ext(..), _) => Value::Unknown,
        (Packed::Boolean(flag), Type::Bool) => Value::Bool(flag),
        (Packed::String(text), Type::String) => Value::String(text.into_str()?),
        (Packed::String(text), Type::Number) => Value::number(text.as_str()?)?,
        (number @ (Packed::Integer(_) | Packed::F32(_) | Packed::F64(_)), Type::Number) => {
            Value::number(&number.to_string())?
        }
        (Packed::Array(items), Type::List(item) | Type::Set(item)) => {
            Value::List(items.into_iter().map(|value| unpack(value, item)).collect::<Option<_>>()?)
        }
        (Packed::Map(entries), Type::Map(_) | Type::Object(_)) => {
            let entry = |(key, value): (Packed, Packed)| {
                let key = key.as_str()?.to_owned();
                let value = unpack(value, member(ty, &key)?)?;
                Some((key, value))
            };
            Value::Map(entries.into_iter().map(entry).collect::<Option<Object>>()?)
        }
        _ => return None,
    })
}

fn member<'a>(ty: &'a Type, key: &str) -> Option<&'a Type> {
    match ty {
        Type::Map(item) => Some(item),
        Type::Object(fields) => fields.get(key),
        _ => None,
    }
}

fn pack(value: &Value, ty: &Type) -> Option<Packed> {
    let entry = |key: &str, value: &Value, ty: &Type| Some((key.into(), pack(value, ty)?));
    Some(match (value, ty) {
        (Value::Null, _) => Packed::Nil,
        (Value::Unknown, _) => Packed::Ext(0, vec![0]),
        (Value::Bool(flag), Type::Bool) => Packed::Boolean(*flag),
        (Value::Int(number), Type::Number) => (*number).into(),
        (Value::Decimal(text), Type::Number) => text.as_str().into(),
        (Value::ResolvedRef(link), Type::Number) => pack(&Value::number(&link.spelling)?, ty)?,
        (value, Type::String) => value.text()?.into(),
        (Value::List(items), Type::List(item) | Type::Set(item)) => {
            Packed::Array(items.iter().map(|value| pack(value, item)).collect::<Option<_>>()?)
        }
        (Value::Map(object), Type::Map(item)) => {
            Packed::Map(object.0.iter().map(|(k, v)| entry(k, v, item)).collect::<Option<_>>()?)
        }
        // An object carries every attribute of its type, nulls included, and no other.
        (Value::Map(object), Type::Object(fields)) => {
            let entries = fields.iter().map(|(name, ty)| entry(name, object.get(name), ty));
            Packed::Map(entries.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_type() -> impl Strategy<Value = Type> {
        let scalar = prop_oneof![Just(Type::Bool), Just(Type::Number), Just(Type::String)];
        scalar.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                inner.clone().prop_map(|item| Type::List(item.into())),
                inner.clone().prop_map(|item| Type::Set(item.into())),
                inner.clone().prop_map(|item| Type::Map(item.into())),
                (inner.clone(), inner).prop_map(|(a, b)| Type::Object([("a", a), ("b", b)].into())),
            ]
        })
    }

    fn value_of(ty: &Type) -> BoxedStrategy<Value> {
        let known = match ty {
            Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
            Type::String => any::<String>().prop_map(Value::String).boxed(),
            Type::Number => prop_oneof![
                any::<i64>().prop_map(Value::Int),
                "[1-9][0-9]{0,25}\\.[0-9]{0,25}[1-9]".prop_map(Value::Decimal),
            ]
            .boxed(),
            Type::List(item) | Type::Set(item) => {
                prop::collection::vec(value_of(item), 0..3).prop_map(Value::List).boxed()
            }
            Type::Map(item) => prop::collection::btree_map(any::<String>(), value_of(item), 0..3)
                .prop_map(|map| Value::Map(Object(map)))
                .boxed(),
            Type::Object(fields) => (value_of(&fields["a"]), value_of(&fields["b"]))
                .prop_map(|(a, b)| Value::Map([("a", a), ("b", b)].into_iter().collect()))
                .boxed(),
        };
        prop_oneof![8 => known, 1 => Just(Value::Null), 1 => Just(Value::Unknown)].boxed()
    }

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn values_round_trip((value, ty) in any_type().prop_flat_map(|ty| (value_of(&ty), Just(ty)))) {
            prop_assert_eq!(decode(&encode(&value, &ty).unwrap(), &ty).unwrap(), value);
        }

        #[test]
        fn whatever_decodes_encodes_again(bytes: Vec<u8>, ty in any_type()) {
            if let Ok(value) = decode(&bytes, &ty) {
                prop_assert!(encode(&value, &ty).is_ok());
            }
        }
    }

    #[test]
    fn reads_each_form_of_number_and_unknown() {
        for (packed, value) in [
            (Packed::F64(1.5), Value::Decimal("1.5".into())),
            (Packed::F64(9000.0), Value::Int(9000)),
            (Packed::from("0.1"), Value::Decimal("0.1".into())),
            (Packed::from(u64::MAX), Value::Decimal(u64::MAX.to_string())),
            (Packed::Ext(12, vec![0x81, 1, 0xc2]), Value::Unknown),
        ] {
            assert_eq!(unpack(packed, &Type::Number), Some(value));
        }
    }

    #[test]
    fn refuses_endless_nesting() {
        assert!(decode(&[0x91; 100_000], &Type::Bool).unwrap_err().contains("depth"));
    }
}
