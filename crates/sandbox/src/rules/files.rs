//! Stored files. Each user has their own, and not even an administrator sees another's.

use super::prelude::*;

const LONGEST_NAME: usize = 255;

/// The answers of this endpoint that are not the usual JSON.
pub enum Answer {
    Created,
    WithContent(File),
    Bytes(Vec<u8>),
    NoSuchFile,
}

fn own(call: &Call, name: &str) -> Option<File> {
    call.world.files.with(Key::Name(name.into())).find(|file| file.owner == call.user).cloned()
}

pub fn list(call: &mut Call) -> Result<Vec<File>> {
    let prefix = call.query.raw("prefix").unwrap_or_default();
    let mut files =
        call.world.files.select(|file| file.owner == call.user && file.name.starts_with(prefix));
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

/// An upload under a name that exists replaces the content and keeps the key.
pub fn create(call: &mut Call) -> Result<Answer> {
    let name = call.form.raw("filename").filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| Error::bad_request("Filename not supplied"))?;
    let content = match call.uploads {
        [] => return Err(Error::bad_request("File not supplied")),
        [upload] if upload.field == "file" => upload.content.clone(),
        [_] => return Err(Error::crash("'file'")),
        _ => return Err(Error::bad_request("Exactly one file must be supplied")),
    };
    at_most(LONGEST_NAME, name).map_err(|fault| Error::field("filename", fault))?;
    let (id, key) = match own(call, name) {
        Some(old) => (old.id, old.key),
        None => (call.world.files.next_id(), new_uuid()),
    };
    call.world.files.put(File { id, owner: call.user, name: name.into(), key, content });
    Ok(Answer::Created)
}

pub fn read(call: &mut Call) -> Result<Answer> {
    Ok(own(call, call.arg(0)).map_or(Answer::NoSuchFile, Answer::WithContent))
}

pub fn bytes_by_name(call: &mut Call) -> Result<Answer> {
    let file = own(call, call.query.mandatory("filename")?);
    Ok(Answer::Bytes(file.ok_or_else(|| Error::Text(404, "File not found".into()))?.content))
}

pub fn bytes_by_key(call: &mut Call) -> Result<Answer> {
    let key = call.query.mandatory("key")?;
    Ok(Answer::Bytes(found(call.world.files.iter().find(|file| file.key == key))?.content))
}

pub fn delete(call: &mut Call, name: &str) -> Result<()> {
    let file = found(own(call, name).as_ref())?;
    call.world.files.remove(file.id);
    Ok(())
}
