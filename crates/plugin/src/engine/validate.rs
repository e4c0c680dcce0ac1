//! Checks a configuration against the rules in its schema.

use super::{Report, dynamic};
use crate::diagnostic::Step;
use crate::schema::{Attribute, Nesting, Source};
use crate::{Diagnostic, Object, Value};

/// One error for each place that breaks a rule. Unknown values pass until they are known.
pub fn validate(attributes: &[Attribute], config: &Object) -> Report {
    let errors = |attribute: &Attribute| -> Report {
        let value = config.get(attribute.name);
        let own = check(attribute, value).and_then(|()| check_combination(attribute, config)).err();
        let own = own.map(|why| Diagnostic::error(format!("Invalid {}", attribute.name), why));
        let all = own.into_iter().chain(inside(attribute, value, validate));
        let mut all: Report = all.map(|error| error.on(attribute.name)).collect();
        if attribute.dynamic {
            all.extend(dynamic::check(attribute, value));
        }
        all
    };
    attributes.iter().flat_map(errors).collect()
}

/// For a CLI that would save write-only values in the state.
pub fn refuse_write_only(attributes: &[Attribute], config: &Object) -> Report {
    let errors = |attribute: &Attribute| -> Report {
        let value = config.get(attribute.name);
        let own = (attribute.source == Source::WriteOnly && !value.is_null()).then(|| {
            let advice = "Write-only arguments need Terraform or OpenTofu 1.11 or later.";
            Diagnostic::error("This CLI has no write-only arguments", advice)
        });
        let all = own.into_iter().chain(inside(attribute, value, refuse_write_only));
        all.map(|error| error.on(attribute.name)).collect()
    };
    attributes.iter().flat_map(errors).collect()
}

fn inside(
    attribute: &Attribute,
    value: &Value,
    visit: fn(&[Attribute], &Object) -> Report,
) -> Report {
    let Some(block) = &attribute.block else { return Report::new() };
    let mut report = Report::new();
    for (index, inner) in value.items().iter().filter_map(Value::object).enumerate() {
        report.extend(visit(&block.attributes, inner).into_iter().map(
            |error| match block.nesting {
                Nesting::Object => error,
                Nesting::Single | Nesting::List => error.under(Step::Index(index)),
                // A path cannot lead into a set.
                Nesting::Set => Diagnostic { path: Vec::new(), ..error },
            },
        ));
    }
    report
}

pub fn check(attribute: &Attribute, value: &Value) -> Result<(), String> {
    let is_checked_inside = attribute.block.is_some() || attribute.dynamic;
    let is_cleared = attribute.clearable && value.is_empty();
    if is_checked_inside || value.is_null() || *value == Value::Unknown || is_cleared {
        return Ok(());
    }
    (attribute.check)(value)?;
    let mut known = value.items().iter().filter(|item| item.is_known());
    known.try_for_each(|item| check_allowed(attribute, item, &attribute.show(item)))
}

/// Checks one scalar against `range` and `one_of`. The message quotes it as `shown`.
pub fn check_allowed(attribute: &Attribute, item: &Value, shown: &str) -> Result<(), String> {
    if let (Some(range), Value::Int(number)) = (&attribute.range, item)
        && !range.contains(number)
    {
        return Err(match *range.end() {
            i64::MAX => format!("Expected at least {}, not {shown}.", range.start()),
            end => format!("Expected a number from {} to {end}, not {shown}.", range.start()),
        });
    }
    // Under the attribute's own equality, so that a spelling it accepts is allowed here too.
    let is_item = |choice: &&str| {
        let choice = Value::String((*choice).to_owned());
        choice == *item || (attribute.leaf.same)(&choice, item)
    };
    if !attribute.one_of.is_empty() && !attribute.one_of.iter().any(is_item) {
        return Err(format!("Expected one of {}, not {shown}.", attribute.one_of.join(", ")));
    }
    Ok(())
}

/// Checks `conflicts` and `requires` against the attribute's siblings in `config`.
pub fn check_combination(attribute: &Attribute, config: &Object) -> Result<(), String> {
    // An unknown may yet turn out to be null.
    let is_set = |name: &str| match config.get(name) {
        Value::Null | Value::Unknown => false,
        Value::List(items) => !items.is_empty(),
        _ => true,
    };
    let name = attribute.name;
    if !is_set(name) {
        return Ok(());
    }
    if let Some(other) = attribute.conflicts.iter().find(|other| is_set(other)) {
        return Err(format!("Set either `{name}` or `{other}`, not both."));
    }
    match attribute.requires.iter().find(|other| config.get(other).is_null()) {
        Some(other) => Err(format!("`{name}` needs `{other}` too.")),
        None => Ok(()),
    }
}
