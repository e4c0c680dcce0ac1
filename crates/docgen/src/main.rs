//! Writes the reference pages from the schema and `examples/`, and the tables in the modules'
//! READMEs from their variables and outputs. Its test fails when any of them is stale.

mod attributes;
mod modules;
mod pages;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Contents by path in the repository.
type Files = BTreeMap<PathBuf, String>;

fn repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    Ok(fs::read_to_string(repository(path)).map_err(|e| format!("{}: {e}", path.display()))?)
}

/// The entries of a folder of the repository, in order. A missing folder has none.
fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(repository(&folder)).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|it| folder.as_ref().join(it.file_name())).collect();
    paths.sort();
    paths
}

/// Text that stays inside its cell of a Markdown table.
fn cell(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|")
}

fn generate() -> Result<Files> {
    Ok(pages::all()?.into_iter().chain(modules::all()?).collect())
}

/// Pages of types that no longer exist.
fn orphans(files: &Files) -> Vec<PathBuf> {
    let pages = pages::KINDS.iter().flat_map(|kind| entries(format!("docs/{}", kind.folder)));
    pages.filter(|page| !files.contains_key(page)).collect()
}

fn main() -> Result<()> {
    let files = generate()?;
    for orphan in orphans(&files) {
        fs::remove_file(repository(orphan))?;
    }
    for (path, content) in files {
        let path = repository(path);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, content)?;
    }
    Ok(())
}

#[test]
fn generated_docs_are_current() {
    let files = generate().unwrap();
    let differs = |(path, content): &(&PathBuf, &String)| read(path).ok().as_ref() != Some(content);
    let mut stale = orphans(&files);
    stale.extend(files.iter().filter(differs).map(|(path, _)| path.clone()));
    assert!(stale.is_empty(), "run `make docs` to update {stale:#?}");
}
