//! The rights of MAAS 3.8, which come from groups. Only the administrators' group is here.

use crate::rules::prelude::*;

const ADMINISTRATORS: &str = "1";

pub fn add_member(call: &mut Call) -> Result<&'static str> {
    call.require_admin_for_endpoint()?;
    if call.arg(0) != ADMINISTRATORS {
        return Err(Error::not_found("UserGroup"));
    }
    let user = found(call.world.users.named(call.form.mandatory("username")?))?;
    call.world.administrators.push(user.id);
    Ok("OK")
}

/// The user with the rights that their groups give.
pub fn entitled(world: &World, user: User) -> User {
    User { is_admin: user.is_admin || world.administrators.contains(&user.id), ..user }
}

/// MAAS 3.8 names the right that a user lacks where earlier releases asked for an administrator.
pub fn reword(error: Error, path: &str) -> Error {
    let collection = path.split('/').next().unwrap_or_default();
    let right = match collection {
        "machines" | "nodes" => "can_edit_machines",
        "boot-resources" => "can_edit_boot_entities",
        "maas" => "can_edit_configurations",
        "users" | "groups" => "can_edit_identities",
        _ => "can_edit_global_entities",
    };
    match error {
        Error::Text(403, text)
            if text.contains("reserved for admin") || text.is_empty() && collection == "tags" =>
        {
            Error::forbidden(format!(
                "User does not have permission to perform this operation. The user should have \
                 permission '{right}'"
            ))
        }
        other => other,
    }
}
