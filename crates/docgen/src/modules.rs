//! The tables of variables and outputs in the README of each module and runnable example.

use std::path::Path;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use crate::{Files, Result, cell, entries, read, repository};

const BEGIN: &str = "<!-- BEGIN GENERATED -->";
const END: &str = "<!-- END GENERATED -->";
/// A longer type is named by its outline. The README or `variables.tf` has the rest.
const LONGEST_TYPE: usize = 60;

pub fn all() -> Result<Files> {
    let folders = entries("modules").into_iter().filter(|path| repository(path).is_dir());
    let roots =
        entries("examples").into_iter().filter(|path| repository(path).join("main.tf").exists());
    folders.chain(roots).map(|folder| Ok((folder.join("README.md"), readme(&folder)?))).collect()
}

fn readme(folder: &Path) -> Result<String> {
    let text = read(folder.join("README.md"))?;
    let parts = text.split_once(BEGIN).zip(text.split_once(END));
    let ((before, _), (_, after)) =
        parts.ok_or_else(|| format!("{} lacks {BEGIN}", folder.display()))?;
    let [variables, outputs]: [Body; 2] =
        [read(folder.join("variables.tf"))?.parse()?, read(folder.join("outputs.tf"))?.parse()?];
    let variables: String = variables.get_blocks("variable").map(variable).collect();
    let outputs: String = outputs.get_blocks("output").map(output).collect();
    Ok(format!(
        "{before}{BEGIN}\n| Variable | Type | Default | Description |\n|---|---|---|---|\n{variables}\n\
         | Output | Description |\n|---|---|\n{outputs}{END}{after}"
    ))
}

fn argument<'a>(block: &'a Block, name: &str) -> Option<&'a Expression> {
    block.body.get_attribute(name).map(|attribute| &attribute.value)
}

/// An expression's source on one line, without its comments.
fn source(expression: &Expression) -> String {
    let text = expression.to_string();
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let is_open = |line: &str| line.ends_with(['{', '[', '(', ',']);
    let parts = lines.map(|line| if is_open(line) { line.to_owned() } else { format!("{line},") });
    cell(&parts.collect::<Vec<_>>().join(" ")).replace(", }", " }").trim_end_matches(',').to_owned()
}

fn name(block: &Block) -> &str {
    block.labels.first().map_or("", |label| label.as_str())
}

fn description(block: &Block) -> String {
    let text = match argument(block, "description") {
        Some(Expression::String(text)) => cell(text),
        Some(Expression::HeredocTemplate(text)) => cell(&text.template.to_string()),
        other => other.map(source).unwrap_or_default(),
    };
    let is_true = |flag| argument(block, flag).and_then(Expression::as_bool) == Some(true);
    let flags = [("sensitive", " Sensitive."), ("ephemeral", " Ephemeral.")];
    flags.iter().filter(|(flag, _)| is_true(flag)).fold(text, |text, (_, note)| text + note)
}

fn variable(block: &Block) -> String {
    let mut ty = argument(block, "type").map(source).unwrap_or_default();
    if let Some((outline, _)) = ty.split_once("({").filter(|_| ty.len() > LONGEST_TYPE) {
        ty = format!("{outline}{}", ")".repeat(outline.matches('(').count()));
    }
    let default =
        argument(block, "default").map_or("required".to_owned(), |it| format!("`{}`", source(it)));
    format!("| `{}` | `{ty}` | {default} | {} |\n", name(block), description(block))
}

fn output(block: &Block) -> String {
    format!("| `{}` | {} |\n", name(block), description(block))
}
