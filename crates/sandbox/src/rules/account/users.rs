//! Users. Passwords are not kept, since nothing in the API reads or checks one.

use super::ssh_keys;
use crate::rules::prelude::*;

pub fn seed(world: &mut World) {
    for user in [User::SYSTEM, User::ADMIN, User::ORDINARY] {
        world.users.put(user);
    }
    world.users.start_ids_after(User::ORDINARY.id);
}

pub fn list(call: &mut Call) -> Result<Vec<User>> {
    let mut users = call.world.users.select(|_| true);
    users.sort_by_key(|user| user.name);
    Ok(users)
}

pub fn read(call: &mut Call) -> Result<User> {
    found(call.world.users.named(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<User> {
    call.require_admin_for_endpoint()?;
    let params = call.form;
    let (name, email) = (params.mandatory("username")?, params.mandatory("email")?);
    params.mandatory("password")?;
    let is_admin = match params.mandatory("is_superuser")? {
        "0" => false,
        "1" => true,
        other => {
            return Err(Error::crash(format!("Not a valid Boolean value (0 or 1): '{other}'")));
        }
    };
    if name.is_empty() {
        return Err(Error::crash("The given username must be set"));
    }
    let email = match email.trim().rsplit_once('@') {
        Some((local, domain)) => format!("{local}@{}", domain.to_lowercase()),
        None => email.into(),
    };
    // Only the database checks these, and MAAS takes its refusal for a passing conflict.
    if call.world.users.iter().any(|other| other.name == name || other.email == email) {
        return Err(Error::Conflict);
    }
    // These few bytes are never freed, so that every row that has an owner can copy it.
    let (name, email) = (String::from(name).leak(), email.leak());
    let user = User { id: call.world.users.next_id(), name, email, is_admin };
    if is_admin && params.has("key") {
        ssh_keys::add(call, user)?;
    }
    Ok(call.world.users.put(user))
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_endpoint()?;
    let Ok(user) = read(call) else { return Ok(()) };
    if user == call.user {
        return Err(Error::bad_request("An administrator cannot self-delete."));
    }
    if user == User::SYSTEM {
        return Err(Error::crash("User has no userprofile."));
    }
    let world = &mut *call.world;
    if let Some(heir) = call.query.filled("transfer_resources_to") {
        let heir = found(world.users.named(heir))?;
        world.nodes.update_where(|node| node.owner == Some(user), |node| node.owner = Some(heir));
        world.reservations.update_where(|it| it.owner == user, |it| it.owner = heir);
        world.ranges.update_where(|range| range.user == user, |range| range.user = heir);
    }
    let owned = [
        (world.reservations.iter().filter(|it| it.owner == user).count(), "static IP address(es)"),
        (world.ranges.iter().filter(|range| range.user == user).count(), "IP range(s)"),
        (world.nodes.iter().filter(|node| node.owner == Some(user)).count(), "node(s)"),
    ];
    let owned = owned.iter().filter(|(count, _)| *count > 0);
    let owned: Vec<_> = owned.map(|(count, what)| format!("{count} {what}")).collect();
    if !owned.is_empty() {
        let (name, owned) = (user.name, owned.join(", "));
        let message = format!("User {name} cannot be deleted: {owned} are still allocated");
        return Err(Error::bad_request(message));
    }
    world.files.remove_where(|file| file.owner == user);
    world.tokens.remove_where(|token| token.owner == user);
    world.ssh_keys.remove_where(|key| key.owner == user);
    world.ssl_keys.remove_where(|key| key.owner == user);
    world.users.remove(user.id);
    Ok(())
}

/// Shows the user's own flag, and not the rights that a group gives.
pub fn whoami(call: &mut Call) -> Result<User> {
    found(call.world.users.named(call.user.name))
}
