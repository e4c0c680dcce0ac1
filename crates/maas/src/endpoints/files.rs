//! `files/`: what the key's user has stored in MAAS.
//!
//! Each reply holds a URI that reads the file without credentials. It is a secret, so no type here
//! has a field for it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::prelude::*;
use crate::Error;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct File {
    pub filename: String,
}

#[derive(Deserialize)]
struct Content {
    content: String,
}

impl Endpoint<'_, File> {
    /// The names that start with `prefix`, in order.
    pub async fn list(self, prefix: &str) -> Result<Vec<String>> {
        let request = Path::new("files").get().query(Form::new().put("prefix", prefix));
        let files: Vec<File> = self.client.read_list(request).await?;
        Ok(files.into_iter().map(|file| file.filename).collect())
    }

    /// `None` only when MAAS says that no such file exists.
    pub async fn find(self, name: &str) -> Result<Option<Vec<u8>>> {
        // Not `?op=get`: a proxy's login page would pass for its bare bytes.
        let path = name.split('/').fold(Path::new("files"), Path::join);
        let found: Option<Content> = self.client.read_optional(path.get()).await?;
        let unreadable =
            |_| Error::BadReply { reason: format!("the content of file {name} is not base64") };
        found.map(|file| BASE64_STANDARD.decode(file.content).map_err(unreadable)).transpose()
    }

    /// Makes the file, or replaces its content.
    pub async fn put(self, name: &str, content: Vec<u8>) -> Result<()> {
        let form = Form::new().put("filename", name).upload("file", content);
        let _: IgnoredAny = self.client.write_idempotent(Path::new("files").post(form)).await?;
        Ok(())
    }

    /// Deletes the file, and says whether this request was the one that did. `None` if it is gone,
    /// and a reply was lost.
    pub async fn claim(self, name: &str) -> Result<Option<bool>> {
        let request = Path::new("files").delete().query(Form::new().put("filename", name));
        let effect = |client: Client| async move {
            Ok(client.files().find(name).await?.is_none().then_some(Some(IgnoredAny)))
        };
        match self.client.write(Write::new(request, Resend::Safe), effect).await {
            Ok(None) => Ok(Some(true)),
            Ok(Some(IgnoredAny)) => Ok(None),
            Err(error) if error.is_gone() => Ok(Some(false)),
            Err(error) => Err(error),
        }
    }

    /// A file that is gone already counts as deleted.
    pub async fn delete(self, name: &str) -> Result<()> {
        let query = Form::new().put("filename", name);
        self.client.delete(Path::new("files").delete().query(query)).await
    }
}
