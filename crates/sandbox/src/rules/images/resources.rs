//! Reading and deleting images, which the API calls boot resources.

use crate::rules::prelude::*;

/// An image with its versions and their files, which a list leaves out.
pub struct WithSets(pub Image);

pub fn list(call: &mut Call) -> Result<Vec<Image>> {
    let is_uploaded = match call.query.raw("type").unwrap_or("all") {
        "all" => None,
        "synced" => Some(false),
        "uploaded" => Some(true),
        other => {
            return Err(Error::bad_request(format!(
                "'{other}' is not a valid boot resource type. Available types: ['synced', 'uploaded']"
            )));
        }
    };
    let mut images =
        call.world.images.select(|image| is_uploaded.is_none_or(|it| it == image.is_uploaded));
    images.sort_by_cached_key(|it| (it.is_uploaded, it.name.clone(), it.architecture.clone()));
    Ok(images)
}

pub fn read(call: &mut Call) -> Result<WithSets> {
    found(call.world.images.by_id(call.arg(0))).map(WithSets)
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_endpoint()?;
    let image =
        read(call).map_err(|_| Error::crash("BootResource matching query does not exist."))?;
    call.world.images.remove(image.0.id);
    Ok(())
}
