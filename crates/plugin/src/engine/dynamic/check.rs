//! Checks a configured dynamic value: its keys, its types and the rules of each field.

use super::extended;
use crate::diagnostic::Step;
use crate::engine::Report;
use crate::engine::validate::{check_allowed, check_combination};
use crate::model::shape::{Kind, Shape, entries};
use crate::schema::{Attribute, Mode};
use crate::{Diagnostic, Object, Value};

/// How alike two keys must be, from 0 to 1, for one to be offered in place of the other.
const SIMILAR: f64 = 0.7;

/// Every error in `value`, each at its path. An unknown part passes until it is known.
pub fn check(attribute: &Attribute, value: &Value) -> Report {
    let mut checker = Checker { root: attribute, report: Report::new() };
    checker.field(attribute, value, &[Step::Attribute(attribute.name)]);
    checker.report
}

struct Checker<'a> {
    root: &'a Attribute,
    report: Report,
}

impl Checker<'_> {
    fn refuse(&mut self, path: &[Step], why: impl Into<String>) {
        let error = Diagnostic::error(format!("Invalid {}", self.root.name), why);
        self.report.push(error.at_steps(path.to_vec()));
    }

    fn field(&mut self, field: &Attribute, value: &Value, path: &[Step]) {
        let shape = Shape::of(field);
        if value.is_null() {
            if field.mode == Mode::Required {
                self.refuse(path, format!("`{}` is required.", field.name));
            }
        } else if !(field.clearable && shape.is_empty(value)) {
            self.value(shape, value, path);
        }
    }

    fn value(&mut self, shape: Shape, value: &Value, path: &[Step]) {
        match (shape.kind(), value) {
            (_, Value::Unknown) => {}
            (Kind::Scalar, _) => {
                if let Err(why) = self.scalar(shape, value) {
                    self.refuse(path, why);
                }
            }
            (Kind::List(item) | Kind::Set(item), Value::List(items)) => {
                for (index, value) in items.iter().enumerate() {
                    self.value(item, value, &extended(path, Step::Index(index)));
                }
            }
            (Kind::Map(item), Value::Map(map)) => {
                for (key, value) in entries(map) {
                    self.value(item, value, &extended(path, Step::Key(key.clone())));
                }
            }
            (Kind::Object(fields), Value::Map(object)) => self.object(&fields, object, path),
            (Kind::List(_) | Kind::Set(_), _) => self.refuse(path, wrong_kind("a list", value)),
            (Kind::Map(_), _) => self.refuse(path, wrong_kind("a map", value)),
            (Kind::Object(_), _) => self.refuse(path, wrong_kind("an object", value)),
        }
    }

    fn scalar(&self, shape: Shape, value: &Value) -> Result<(), String> {
        if matches!(value, Value::List(_) | Value::Map(_)) {
            return Err(wrong_kind(kind_of(&shape.empty()), value));
        }
        let (field, value) = (shape.attribute, shape.convert(value));
        (field.leaf.check)(&value)?;
        check_allowed(field, &value, &self.root.show(&value))
    }

    fn object(&mut self, fields: &[&Attribute], object: &Object, path: &[Step]) {
        for key in object.0.keys().filter(|key| fields.iter().all(|field| field.name != *key)) {
            self.refuse(&extended(path, Step::Key(key.clone())), unknown_key(key, fields));
        }
        for field in fields {
            let path = extended(path, Step::Attribute(field.name));
            self.field(field, object.get(field.name), &path);
            if let Err(why) = check_combination(field, object) {
                self.refuse(&path, why);
            }
        }
    }
}

fn unknown_key(key: &str, fields: &[&Attribute]) -> String {
    let lowered = key.to_lowercase();
    let scored = fields.iter().map(|it| (strsim::jaro_winkler(&lowered, it.name), it.name));
    let nearest = scored.filter(|(score, _)| *score >= SIMILAR).max_by(|a, b| a.0.total_cmp(&b.0));
    // A key such as `bond_mode` for `mode` looks more like its neighbours with that prefix.
    let unprefixed = lowered.split_once('_').map(|(_, rest)| rest);
    let exact = fields.iter().map(|it| it.name).find(|name| Some(*name) == unprefixed);
    let nearest = exact.or(nearest.map(|(_, name)| name));
    let guess = nearest.map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default();
    let names: Vec<String> = fields.iter().map(|field| format!("`{}`", field.name)).collect();
    format!("There is no key {key:?}.{guess} The keys here are {}.", names.join(", "))
}

/// Names only the kind of the value, since its content may be a secret.
fn wrong_kind(expected: &str, value: &Value) -> String {
    format!("Expected {expected}, not {}.", kind_of(value))
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null | Value::Unknown => "null",
        Value::Bool(_) => "a bool",
        Value::Int(_) | Value::Decimal(_) => "a number",
        Value::String(_) | Value::ResolvedRef(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
    }
}
