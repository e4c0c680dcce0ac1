//! SSH keys, and their import from the sandbox's stand-in for Launchpad and GitHub.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const ED25519: &str = "ssh-ed25519";

/// Publishes the keys that can be imported.
pub fn seed(world: &mut World) {
    for (source, count) in
        [("lp:alice", 1), ("gh:alice", 2), ("lp:bob", 1), ("gh:bob", 1), ("gh:keyless", 0)]
    {
        let key = |number: u8| {
            let point = digest(&SHA256, format!("{source} {number}").as_bytes());
            let blob =
                [&[0, 0, 0, 11], ED25519.as_bytes(), &[0, 0, 0, 32], point.as_ref()].concat();
            format!("{ED25519} {}", BASE64_STANDARD.encode(blob))
        };
        world.published_keys.insert(source.into(), (0..count).map(key).collect());
    }
}

/// The fields of an OpenSSH public key, if they are those of the type that it names.
fn parse(text: &str) -> Option<()> {
    let mut words = text.split_whitespace();
    let (kind, blob) = (words.next()?, BASE64_STANDARD.decode(words.next()?).ok()?);
    let (mut rest, mut fields) = (&blob[..], Vec::new());
    while !rest.is_empty() {
        let (length, tail) = rest.split_first_chunk()?;
        let (field, tail) = tail.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        fields.push(field);
        rest = tail;
    }
    let fits = match (kind, &fields[..]) {
        (ED25519, [_, point]) | ("sk-ssh-ed25519@openssh.com", [_, point, _]) => point.len() == 32,
        (
            "ssh-rsa" | "ecdsa-sha2-nistp256" | "ecdsa-sha2-nistp384" | "ecdsa-sha2-nistp521",
            [_, _, _],
        )
        | ("sk-ecdsa-sha2-nistp256@openssh.com", [_, _, _, _])
        | ("ssh-dss", [_, _, _, _, _]) => true,
        _ => false,
    };
    (fits && *fields.first()? == kind.as_bytes()).then_some(())
}

pub fn list(call: &mut Call) -> Result<Vec<SshKey>> {
    Ok(call.world.ssh_keys.select(|key| key.owner == call.user))
}

/// Any user may read any key by its id.
pub fn read(call: &mut Call) -> Result<SshKey> {
    found(call.world.ssh_keys.by_id(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Created<Value>> {
    let owner = match call.form.raw("user") {
        None => call.user,
        Some(name) if call.is_admin() => *call.world.users.named(name).ok_or_else(|| {
            Error::bad_request("Supplied username does not match any current users.")
        })?,
        Some(_) => {
            let message = "Only administrators can specify a user when creating an SSH key.";
            return Err(Error::bad_request(message));
        }
    };
    add(call, owner).map(|key| new_key(key.id, &key.key))
}

pub(super) fn add(call: &mut Call, owner: User) -> Result<SshKey> {
    let key = sent_key(call)?;
    parse(key).ok_or_else(|| Error::field("key", "Invalid SSH public key: Invalid value."))?;
    let keys = &mut call.world.ssh_keys;
    if keys.iter().any(|it| it.owner == owner && it.key == key && it.source.is_empty()) {
        return Err(Error::form(DUPLICATE_KEY));
    }
    let id = keys.next_id();
    Ok(keys.put(SshKey { id, owner, key: key.into(), source: String::new() }))
}

/// Only adds. The reply also has the keys that the source gave earlier and has withdrawn since.
pub fn import(call: &mut Call) -> Result<Vec<SshKey>> {
    let sent = call.form.raw("keysource").ok_or_else(|| {
        Error::bad_request(
            "Importing SSH keys failed. Input needs to be in protocol:auth_id or auth_id format.",
        )
    })?;
    let (protocol, account) = sent.split_once(':').unwrap_or(("lp", sent));
    let site = match protocol {
        "lp" => "Launchpad",
        "gh" => "Github",
        _ => {
            return Err(Error::crash(format!(
                "Unknwon protocol {protocol}. Valid protocols are 'LP' and 'GH'."
            )));
        }
    };
    let refuse = |reason| Error::bad_request(format!("Unable to import SSH keys. {reason}"));
    let (owner, source) = (call.user, format!("{protocol}:{account}"));
    let published = call.world.published_keys.get(&source).cloned();
    let published =
        published.ok_or_else(|| refuse(format!("{site} user {account} doesn't exist.")))?;
    if published.is_empty() {
        return Err(refuse(format!("There are no SSH keys for {protocol} user {account}.")));
    }
    let keys = &mut call.world.ssh_keys;
    let earlier = keys.select(|key| key.owner == owner && key.source == source);
    let mut added = Vec::new();
    for key in published.into_iter().filter(|key| !earlier.iter().any(|it| it.key == *key)) {
        let id = keys.next_id();
        added.push(keys.put(SshKey { id, owner, key, source: source.clone() }));
    }
    Ok([added, earlier].concat())
}

pub fn delete(call: &mut Call) -> Result<()> {
    let key = read(call)?;
    require_own_key(call, key.owner)?;
    call.world.ssh_keys.remove(key.id);
    Ok(())
}
