//! Keeps imports pointing one way.

use std::fs;
use std::path::{Path, PathBuf};

/// Each layer, and the top-level modules that it may use besides itself.
const LAYERS: [(&str, &[&str]); 3] = [("plugin", &[]), ("maas", &[]), ("fleet", &["maas"])];

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn each_layer_uses_only_those_below_it() {
    for (layer, below) in LAYERS {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer);
        for file in files(root.clone()) {
            let source = fs::read_to_string(&file).unwrap();
            for path in source.split("crate::").skip(1) {
                let module = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(module == layer || below.contains(&module), "{file:?} uses {module:?}");
            }
            let depth =
                file.strip_prefix(&root).unwrap().iter().filter(|it| *it != "mod.rs").count();
            assert!(!source.contains(&"super::".repeat(depth + 1)), "{file:?} leaves its layer");
        }
    }
}
