//! An error or a warning, as `-json` output gives it.

use std::fmt;

use serde_json::{Value, json};

use crate::text;

/// An error or a warning.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub is_error: bool,
    pub summary: String,
    pub detail: String,
    /// The resource that it is about, or empty.
    pub address: String,
    /// The source lines that it points at, or empty.
    pub code: String,
}

impl Diagnostic {
    /// `None` for the notice that every run with `dev_overrides` prints.
    pub(super) fn parse(json: &Value) -> Option<Diagnostic> {
        let summary = text(&json["summary"]);
        (!summary.starts_with("Provider development overrides")).then(|| Diagnostic {
            is_error: json["severity"] == "error",
            summary,
            detail: text(&json["detail"]),
            address: text(&json["address"]),
            code: text(&json["snippet"]["code"]),
        })
    }

    /// The warnings in output that is meant for people.
    pub(super) fn printed(output: &str) -> Vec<Diagnostic> {
        let mut parts = output.split('\x1b');
        let start = parts.next().unwrap_or_default();
        let after_colours = parts.map(|part| part.split_once('m').map_or(part, |(_, rest)| rest));
        let plain: String = [start].into_iter().chain(after_colours).collect();
        let lines = Vec::from_iter(plain.lines().map(|line| line.trim_start_matches('│').trim()));
        let ends = |line: &str| ["Warning: ", "Error: ", "╵"].iter().any(|it| line.starts_with(it));
        let warning = |block: &[&str]| {
            let summary = block[0].strip_prefix("Warning: ")?;
            let words = Vec::from_iter(block[1..].iter().flat_map(|line| line.split_whitespace()));
            Diagnostic::parse(&json!({"summary": summary, "detail": words.join(" ")}))
        };
        lines.chunk_by(|_, next| !ends(next)).filter_map(warning).collect()
    }

    /// Whether the summary or the detail contains this text.
    pub fn says(&self, text: &str) -> bool {
        self.summary.contains(text) || self.detail.contains(text)
    }

    /// Whether it points at the line that sets this argument or opens this block.
    pub fn is_at(&self, attribute: &str) -> bool {
        let spaced = self.code.replace('=', " = ").replace('{', " { ");
        let words: Vec<&str> = spaced.split_whitespace().collect();
        words.windows(2).any(|pair| pair[0] == attribute && matches!(pair[1], "=" | "{"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { summary, address, code, detail, .. } = self;
        write!(f, "{summary}\n    {address} | {}\n    {detail}", code.trim())
    }
}
