//! `nodes/{system_id}/results/{id}/`: the log of an installation.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::prelude::*;
use super::{DeployParams, Machine, ResultSetId};
use crate::Error;
use crate::transport::redact;

/// The installer uploads its log under this name, next to an archive of other files.
const LOG_NAME: &str = "/tmp/install.log";
/// A word of this length in user data is masked unless it is all small letters.
const ODD_WORD: usize = 6;
/// A word of this length is masked in any case.
const LONG_WORD: usize = 12;

#[derive(Deserialize)]
struct ResultSet {
    results: Vec<ScriptResult>,
}

#[derive(Deserialize)]
struct ScriptResult {
    output: String,
}

impl Endpoint<'_, Machine> {
    /// What the installer printed. Empty if it never ran. It can hold the machine's tokens.
    pub async fn installation_log(self, system_id: &SystemId, id: ResultSetId) -> Result<String> {
        let query = Form::new().put("include_output", 1).put("filters", LOG_NAME);
        let path = Path::new("nodes").join(system_id).join("results").join(id);
        let mut set: ResultSet = self.client.read(path.get().query(query)).await?;
        let output = set.results.pop().map(|result| result.output).unwrap_or_default();
        let unreadable =
            |_| Error::BadReply { reason: "the installation log is not base64".to_owned() };
        let bytes = BASE64_STANDARD.decode(output).map_err(unreadable)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

impl DeployParams {
    /// Masks what `text` quotes of the user data: any line, any value after a `:` or an `=`, and any
    /// word that could be a password. Plain words stay, or a long script would blank out the text.
    pub fn redact(&self, text: &str) -> String {
        let Some(data) = &self.user_data else { return text.to_owned() };
        let (encoded, data) = (BASE64_STANDARD.encode(data), String::from_utf8_lossy(data));
        let lines = data.lines().map(|line| line.trim().trim_start_matches("- "));
        let values = lines.clone().filter_map(|line| Some(line.split_once([':', '='])?.1));
        let words = data.split(|c: char| c.is_whitespace() || "\"'\\:=,;|&<>()[]{}@".contains(c));
        let words = words.filter(|word| {
            let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase());
            word.len() >= if is_plain { LONG_WORD } else { ODD_WORD }
        });
        let all = lines.chain(values).chain(words).chain([encoded.as_str()]);
        let all = all.map(|it| it.trim().trim_matches(['"', '\'']));
        let quoted = BTreeSet::from_iter(all.filter(|it| it.contains(char::is_alphanumeric)));
        redact(text, &Vec::from_iter(quoted.into_iter().filter(|it| text.contains(it))))
    }
}
