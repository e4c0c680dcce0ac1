//! The YAML in a script's comments, which fills in the form that the script came with.

use serde_json::{Map, Value, json};

use super::script_form::{FIELDS, kind};
use crate::rules::prelude::*;

fn is_delimiter(line: &str) -> bool {
    let line = line.to_lowercase();
    let words = line.split_once('#').map(|(_, comment)| comment.trim());
    let words = words.filter(|it| it.starts_with('-') && it.ends_with('-'));
    words.map(|it| it.trim_matches(['-', ' '])).is_some_and(|words| {
        matches!(words, "start maas 1.0 script metadata" | "end maas 1.0 script metadata")
    })
}

fn parse(text: &str) -> Result<Option<Map<String, Value>>, String> {
    let lines = text.lines().skip(1).skip_while(|line| !is_delimiter(line)).skip(1);
    let mut yaml = String::new();
    for line in lines.take_while(|line| !is_delimiter(line)).filter(|line| !line.trim().is_empty())
    {
        yaml += line.split_once('#').ok_or("Missing \"#\" on YAML line.")?.1;
        yaml += "\n";
    }
    match serde_norway::from_str(&yaml).map_err(|error| format!("Invalid YAML: {error}"))? {
        Value::Object(metadata) => Ok(Some(metadata)),
        _ => Ok(None),
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Adds the metadata to `params`, and gives the complaints about it by field.
pub fn merge(version: Version, params: &mut Params, script: &mut Script) -> Vec<(String, String)> {
    let mut metadata = match parse(params.raw("script").unwrap_or_default()) {
        Ok(Some(metadata)) => metadata,
        Ok(None) => return Vec::new(),
        Err(fault) => return vec![("script".into(), fault)],
    };
    script.results = metadata.remove("results").unwrap_or(json!({}));
    script.parameters = metadata.remove("parameters").unwrap_or(json!({}));
    let mut faults =
        Vec::from_iter(results_fault(&script.results).map(|it| ("results".into(), it.into())));
    let is_new = script.history.is_empty();
    for (key, value) in metadata.into_iter().filter(|(key, _)| FIELDS.contains(&&**key)) {
        let text = match (&*key, params.raw(&key)) {
            ("tags" | "timeout" | "packages" | "for_hardware", Some(_)) => continue,
            ("tags" | "timeout", None) if !is_new => continue,
            ("packages" | "for_hardware", None) if !value.is_null() => value.to_string(),
            ("tags", None) if value.is_array() => {
                Vec::from_iter(value.as_array().into_iter().flatten().map(as_text)).join(",")
            }
            (_, None) => as_text(&value),
            ("script_type", Some(sent))
                if kind(version, sent) == kind(version, &as_text(&value)) =>
            {
                continue;
            }
            // A form's text never equals a YAML boolean or number.
            (_, Some(sent)) if value == sent => continue,
            (_, Some(_)) => {
                faults.push((key, "May not override values defined in embedded YAML.".into()));
                continue;
            }
        };
        params.0.push((key, text));
    }
    faults
}

fn results_fault(results: &Value) -> Option<&'static str> {
    match results {
        Value::Array(names) => (!names.iter().all(Value::is_string))
            .then_some("Each result in a result list must be a string."),
        Value::Object(results) => results.values().find_map(|result| match result.get("title") {
            _ if !result.is_object() => {
                Some("Each result in a result dictionary must be a dictionary.")
            }
            None => Some("title must be included in a result dictionary."),
            Some(title) => (!title.is_string()).then_some("title must be a string."),
        }),
        _ => Some("results must be a list of strings or a dictionary of dictionaries."),
    }
}
