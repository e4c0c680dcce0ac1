//! The result of an installation, which holds the installer's log.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::rules::access::{Permission, find};
use crate::rules::prelude::*;

const LOG_NAME: &str = "/tmp/install.log";
const PASSED: &str = "curtin: Installation started.\ncurtin: Installation finished.\n";
const FAILED: &str = "curtin: Installation started.\n\
                      curtin: Installation failed with exception: cannot write to /dev/sda\n";

/// Only the current installation is kept.
pub fn read(call: &mut Call) -> Result<Value> {
    let (node, id) = (find(call, None, Permission::View)?, call.arg(1));
    let is_it = |set: &ScriptSet| id == "current-installation" || id == set.id.to_string();
    let set = match node.installation.filter(is_it) {
        Some(set) => set,
        None if id.parse::<u64>().is_ok() => return Err(Error::not_found("ScriptSet")),
        None => return Err(Error::not_simulated("results other than an installation's")),
    };
    let own = node.host.installation_log.as_deref();
    let (status, name, log) = match set.outcome {
        Outcome::Pending => (0, "Pending", ""),
        Outcome::Passed => (2, "Passed", own.unwrap_or(PASSED)),
        Outcome::Failed => (3, "Failed", own.unwrap_or(FAILED)),
        Outcome::Aborted => (5, "Aborted", ""),
    };
    let mut result = json!({"id": set.id, "name": LOG_NAME, "status": status, "status_name": name});
    if let (Some(_), Value::Object(result)) = (call.query.filled("include_output"), &mut result) {
        for (key, text) in [("output", log), ("stdout", ""), ("stderr", ""), ("result", "")] {
            result.insert(key.into(), BASE64_STANDARD.encode(text).into());
        }
    }
    let filters = call.query.filled("filters");
    let is_shown = filters.is_none_or(|all| all.split(',').any(|it| it == LOG_NAME));
    Ok(json!({
        "id": set.id,
        "system_id": node.system_id,
        "type": 1,
        "type_name": "Installation",
        "status": status,
        "status_name": name,
        "results": Vec::from_iter(is_shown.then_some(result)),
    }))
}
