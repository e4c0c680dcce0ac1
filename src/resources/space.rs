use crate::prelude::*;
use fleet::Users;

/// A space: a group of VLANs whose subnets can reach each other.
///
/// Destroy is refused while a VLAN is in the space, since MAAS would silently detach it.
#[derive(Resource)]
#[tf(name = "space", subcategory = "Networking")]
#[tf(reads = api::Space, writes = api::SpaceParams)]
pub struct Space {
    /// The space's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::SpaceId>>,
    /// Unique name, of letters, digits, `_` and `-`.
    #[tf(update, key, names = to::Space)]
    name: Word,
    /// Free text.
    #[tf(update)]
    description: Option<Text>,
}

default_lifecycle!(Space);

impl Plain for Space {
    fn address(&self) -> Result<api::SpaceId> {
        self.id.get()
    }

    async fn users(cx: &Context, id: &api::SpaceId) -> fleet::Result<Users> {
        cx.usage().of_space(*id).await
    }
}
