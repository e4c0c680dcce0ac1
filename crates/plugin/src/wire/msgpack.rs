//! Values as the protocol packs them.

use rmpv::Value as Packed;

use super::originals::{Original, Originals, infer};
use super::types;
use crate::{Object, Type, Value};

/// Far deeper than any schema, and shallow enough for any stack.
const MAX_DEPTH: usize = 128;

/// Empty input is null.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, String> {
    unpack(read(bytes)?, ty).ok_or_else(|| mismatch(ty))
}

/// The dynamic attributes of an object of type `ty`, with their own types.
pub fn originals(bytes: &[u8], ty: &Type) -> Originals {
    let has_any = matches!(ty, Type::Object(all) if all.values().any(|ty| *ty == Type::Dynamic));
    let Some(Ok(Packed::Map(attributes))) = has_any.then(|| read(bytes)) else {
        return Originals::default();
    };
    let original = |(name, packed): (Packed, Packed)| {
        let name = name.as_str().filter(|name| ty.member(name) == Some(&Type::Dynamic))?;
        Some((name.to_owned(), vec![unpack_dynamic(packed)?]))
    };
    Originals(attributes.into_iter().filter_map(original).collect())
}

/// Each dynamic attribute of an object takes its type from `originals`.
pub fn encode(value: &Value, ty: &Type, originals: &Originals) -> Result<Vec<u8>, String> {
    let mut packed = pack(value, ty).ok_or_else(|| mismatch(ty))?;
    if let (Packed::Map(attributes), Value::Map(object)) = (&mut packed, value) {
        for (name, slot) in attributes {
            let name = name.as_str().unwrap_or_default();
            if let Some(own) = originals.type_of(name, object.get(name)) {
                *slot = pack_dynamic(object.get(name), &own).ok_or_else(|| mismatch(&own))?;
            }
        }
    }
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &packed).map_err(|error| error.to_string())?;
    Ok(bytes)
}

fn read(mut bytes: &[u8]) -> Result<Packed, String> {
    if bytes.is_empty() {
        return Ok(Packed::Nil);
    }
    rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH).map_err(|it| it.to_string())
}

/// A dynamic value is `[type, value]`, unless it is a null or an unknown that has no type.
fn unpack_dynamic(packed: Packed) -> Option<Original> {
    let (ty, packed) = match packed {
        Packed::Nil | Packed::Ext(..) => (Type::Dynamic, packed),
        pair => {
            let [ty, packed] = <[Packed; 2]>::try_from(Vec::try_from(pair).ok()?).ok()?;
            (types::parse(&serde_json::from_slice(ty.as_slice()?).ok()?)?, packed)
        }
    };
    Some(Original { value: unpack(packed, &ty)?, ty })
}

fn pack_dynamic(value: &Value, ty: &Type) -> Option<Packed> {
    let packed = pack(value, ty)?;
    Some(match ty {
        Type::Dynamic => packed,
        _ => Packed::Array(vec![Packed::Binary(types::to_json(ty)), packed]),
    })
}

fn mismatch(ty: &Type) -> String {
    format!("a value is not of the type {ty:?}")
}

fn unpack(packed: Packed, ty: &Type) -> Option<Value> {
    Some(match (packed, ty) {
        (Packed::Nil, _) => Value::Null,
        // Extension 0 is an unknown, and 12 one with refinements, for which we have no use.
        (Packed::Ext(..), _) => Value::Unknown,
        (packed, Type::Dynamic) => unpack_dynamic(packed)?.value,
        (Packed::Boolean(flag), Type::Bool) => Value::Bool(flag),
        (Packed::String(text), Type::String) => Value::String(text.into_str()?),
        (Packed::String(text), Type::Number) => Value::number(text.as_str()?)?,
        (number @ (Packed::Integer(_) | Packed::F32(_) | Packed::F64(_)), Type::Number) => {
            Value::number(&number.to_string())?
        }
        (Packed::Array(items), Type::List(item) | Type::Set(item)) => {
            Value::List(items.into_iter().map(|value| unpack(value, item)).collect::<Option<_>>()?)
        }
        (Packed::Array(items), Type::Tuple(types)) if items.len() == types.len() => {
            let items = items.into_iter().zip(types).map(|(value, ty)| unpack(value, ty));
            Value::List(items.collect::<Option<_>>()?)
        }
        (Packed::Map(entries), Type::Map(_) | Type::Object(_)) => {
            let entry = |(key, value): (Packed, Packed)| {
                let key = key.as_str()?.to_owned();
                let value = unpack(value, ty.member(&key)?)?;
                Some((key, value))
            };
            Value::Map(entries.into_iter().map(entry).collect::<Option<Object>>()?)
        }
        _ => return None,
    })
}

fn pack(value: &Value, ty: &Type) -> Option<Packed> {
    let entry = |key: &str, value: &Value, ty: &Type| Some((key.into(), pack(value, ty)?));
    Some(match (value, ty) {
        (Value::Null, _) => Packed::Nil,
        (Value::Unknown, _) => Packed::Ext(0, vec![0]),
        (value, Type::Dynamic) => pack_dynamic(value, &infer(value, ty, &Value::Null))?,
        (Value::Bool(flag), Type::Bool) => Packed::Boolean(*flag),
        (Value::Int(number), Type::Number) => (*number).into(),
        (Value::Decimal(text), Type::Number) => text.as_str().into(),
        (Value::ResolvedRef(resolved), Type::Number) => {
            pack(&Value::number(&resolved.spelling)?, ty)?
        }
        (value, Type::String) => value.text()?.into(),
        (Value::List(items), Type::List(item) | Type::Set(item)) => {
            Packed::Array(items.iter().map(|value| pack(value, item)).collect::<Option<_>>()?)
        }
        (Value::List(items), Type::Tuple(types)) if items.len() == types.len() => {
            let items = items.iter().zip(types).map(|(value, ty)| pack(value, ty));
            Packed::Array(items.collect::<Option<_>>()?)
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

    fn object_type(a: Type, b: Type) -> Type {
        Type::Object([("a".to_owned(), a), ("b".to_owned(), b)].into())
    }

    fn typed_value() -> impl Strategy<Value = Original> {
        let both = any_type().prop_flat_map(|ty| (value_of(&ty), Just(ty)));
        both.prop_map(|(value, ty)| Original { ty, value })
    }

    /// An object as Terraform sends it, whose attribute `a` is dynamic.
    fn request(Original { ty, value }: &Original) -> Vec<u8> {
        let attributes = [("a", pack_dynamic(value, ty).unwrap()), ("b", Packed::Nil)];
        let (object, mut bytes) = (attributes.map(|(name, it)| (name.into(), it)), Vec::new());
        rmpv::encode::write_value(&mut bytes, &Packed::Map(object.into())).unwrap();
        bytes
    }

    fn any_type() -> impl Strategy<Value = Type> {
        let scalar =
            prop::sample::select(vec![Type::Bool, Type::Number, Type::String, Type::Dynamic]);
        scalar.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                inner.clone().prop_map(|item| Type::List(item.into())),
                inner.clone().prop_map(|item| Type::Set(item.into())),
                inner.clone().prop_map(|item| Type::Map(item.into())),
                (inner.clone(), inner.clone()).prop_map(|(a, b)| object_type(a, b)),
                prop::collection::vec(inner, 0..3).prop_map(Type::Tuple),
            ]
        })
    }

    fn value_of(ty: &Type) -> BoxedStrategy<Value> {
        let known = match ty {
            Type::Dynamic => Just(Value::Null).boxed(),
            Type::Tuple(items) => {
                Vec::from_iter(items.iter().map(value_of)).prop_map(Value::List).boxed()
            }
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
        fn values_round_trip(Original { ty, value } in typed_value()) {
            for ty in [ty, Type::Dynamic] {
                let bytes = encode(&value, &ty, &Originals::default()).unwrap();
                prop_assert_eq!(&decode(&bytes, &ty).unwrap(), &value);
            }
        }

        #[test]
        fn a_dynamic_value_goes_back_byte_for_byte(sent in typed_value(), other in typed_value()) {
            let (ty, bytes) = (object_type(Type::Dynamic, Type::Bool), request(&sent));
            let preferred = if other.value == sent.value { &sent } else { &other };
            let both = originals(&request(preferred), &ty).or(originals(&bytes, &ty));
            prop_assert_eq!(encode(&decode(&bytes, &ty).unwrap(), &ty, &both).unwrap(), bytes);
        }

        #[test]
        fn any_value_can_replace_a_dynamic_one(old in typed_value(), new in typed_value()) {
            let ty = object_type(Type::Dynamic, Type::Bool);
            let value = decode(&request(&new), &ty).unwrap();
            let bytes = encode(&value, &ty, &originals(&request(&old), &ty)).unwrap();
            prop_assert_eq!(decode(&bytes, &ty).unwrap(), value);
        }

        #[test]
        fn whatever_decodes_encodes_again(bytes: Vec<u8>, ty in any_type()) {
            if let Ok(value) = decode(&bytes, &ty) {
                prop_assert!(encode(&value, &ty, &Originals::default()).is_ok());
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
