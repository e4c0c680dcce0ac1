//! The builds of canonical/maas that are recorded here, and how to record one.

use std::fs;
use std::path::{Path, PathBuf};

use maas_harness::recording::{self, read};
use maas_harness::schema::Schema;
use maas_harness::{Value, Workspace, paths, setting};

const SCHEMA: &str = "schema.txt";

pub struct Build {
    name: &'static str,
    /// Gives the path of its binary when it is to be recorded again.
    setting: &'static str,
    files: &'static [&'static str],
}

pub const V2_4_0: Build =
    Build { name: "v2.4.0", setting: "MAAS_TEST_CANONICAL_V2_4_0", files: &["since-v2.4.0.tf"] };

/// A commit of April 2026, after v2.7.1, in the fork tobiasdemendonca/terraform-provider-maas.
pub const COMMIT_3225657A: Build = Build {
    name: "3225657a",
    setting: "MAAS_TEST_CANONICAL_3225657A",
    files: &[
        "since-v2.4.0.tf",
        "later.tf",
        "day0-content.tf",
        "day0-images.tf",
        "day0-settings.tf",
        "day0-vms.tf",
    ],
};

fn here() -> PathBuf {
    paths::repository().join("tests/migrate/canonical")
}

impl Build {
    pub fn folder(&self) -> PathBuf {
        here().join(self.name)
    }

    pub fn configuration(&self) -> String {
        self.files.iter().map(|file| read(&here().join(file))).collect()
    }

    pub fn schema(&self) -> Schema {
        Schema::parse(&read(&self.folder().join(SCHEMA)))
    }

    pub fn record_if_asked(&self) {
        let Some(binary) = setting(self.setting) else { return };
        let maas = recording::setup().start_sandbox();
        let mut workspace = Workspace::new(&maas);
        let folder = Value::from(Path::new(&binary).parent().and_then(Path::to_str));
        let installation = format!(
            "provider_installation {{\n  dev_overrides {{\n    \"{ADDRESS}\" = {folder}\n  }}\n}}\n"
        );
        fs::write(workspace.cli_config(), installation).unwrap();
        let versions = format!(
            "terraform {{\n  required_providers {{\n    maas = {{ source = \"{ADDRESS}\" }}\n  }}\n}}\n"
        );
        workspace.write("versions.tf", versions).config(&self.configuration());
        recording::record(&mut workspace, &self.folder());
        fs::write(self.folder().join(SCHEMA), Schema::of(&workspace).to_string()).unwrap();
    }
}

pub const ADDRESS: &str = "registry.terraform.io/canonical/maas";
