//! Tells an apply what its plan saw, where Terraform passes nothing on: for an action, for a
//! deposed object, for a dynamic value with unknown parts, and for an unchanged resource.
//!
//! A memo is a file in the user's cache directory, and counts for one working directory. The apply
//! may run on another computer, so a reader that finds none must make the safe choice.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Backend;

pub struct Memo(Option<PathBuf>);

impl Memo {
    pub fn about<B: Backend>(subject: &str) -> Self {
        let path = |(cache, directory): (PathBuf, PathBuf)| {
            let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((directory, subject));
            cache.join(format!("{}-plans", B::PROGRAM)).join(format!("{hash:016x}"))
        };
        Self(dirs::cache_dir().zip(std::env::current_dir().ok()).map(path))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.as_ref()?).ok()?).ok()
    }

    pub fn write(&self, content: &impl Serialize) {
        let write = |path: &PathBuf| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, serde_json::to_vec(content)?)
        };
        if let Some(Err(error)) = self.0.as_ref().map(write) {
            tracing::warn!("cannot tell the apply what the plan saw: {error}");
        }
    }

    pub fn discard(&self) {
        // Mostly there is none.
        let _ = self.0.as_ref().map(fs::remove_file);
    }
}
