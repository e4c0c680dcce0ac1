//! The code blocks of the manual, so that tests run what a reader would copy.

use std::fs;

use maas_harness::paths;

pub struct Block {
    /// The nearest heading above it, of any level.
    pub heading: String,
    pub language: String,
    pub text: String,
}

/// The blocks of a page, given by its path in the checkout.
pub fn blocks(page: &str) -> Vec<Block> {
    let page = fs::read_to_string(paths::repository().join(page)).unwrap();
    let (mut lines, mut heading, mut blocks) = (page.lines(), "", Vec::new());
    while let Some(line) = lines.next() {
        if line.starts_with('#') {
            heading = line.trim_start_matches(['#', ' ']);
        } else if let Some((indent, language)) = line.split_once("```") {
            let inside = lines.by_ref().take_while(|line| line.trim() != "```");
            let text = inside.map(|line| format!("{}\n", line.get(indent.len()..).unwrap_or("")));
            let (heading, language) = (heading.to_owned(), language.to_owned());
            blocks.push(Block { heading, language, text: text.collect() });
        }
    }
    blocks
}

/// The text of the first block in `language` under `heading`.
pub fn block(page: &str, heading: &str, language: &str) -> String {
    let found =
        blocks(page).into_iter().find(|it| it.heading == heading && it.language == language);
    found.unwrap_or_else(|| panic!("{page} has no {language} block under {heading:?}")).text
}
