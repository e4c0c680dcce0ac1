use crate::prelude::*;
use fleet::Users;

/// A fabric: a set of VLANs that share one VID namespace.
///
/// Destroy is refused while the fabric has tagged VLANs, subnets or interfaces. MAAS's default
/// fabric cannot be deleted, so destroy only puts back what this resource changed.
#[derive(Resource)]
#[tf(name = "fabric", subcategory = "Networking")]
#[tf(reads = api::Fabric, writes = api::FabricParams)]
pub struct Fabric {
    /// The fabric's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<FabricId>>,
    /// Unique name, of letters, digits, `_` and `-`.
    #[tf(update, key, names = to::Fabric)]
    name: Word,
    /// Free text. MAAS never shows it again, so drift is not seen.
    #[tf(update, unrevealed)]
    description: Option<Text>,
    /// A label for the kind of network, such as `10g`, of letters, digits, spaces, `_` and `-`.
    /// MAAS cannot clear it.
    #[tf(update)]
    class_type: Option<Label>,
    /// The id of the fabric's untagged VLAN.
    #[tf(from = it.default_vlan().map(|vlan| NumericId(vlan.id)))]
    default_vlan_id: Computed<NumericId<VlanId>>,
}

const DEFAULT_FABRIC: FabricId = FabricId(0);

default_lifecycle!(Fabric);

impl Plain for Fabric {
    fn address(&self) -> Result<FabricId> {
        self.id.get()
    }

    fn check_plan(plan: &Plan<Self>) -> Result<()> {
        refuse_clearing(plan, Self::CLASS_TYPE)
    }

    fn announce(cx: &Context, plan: &Plan<Self>) {
        let name = plan.config.get(Self::NAME).map(|it| it.to_string());
        cx.coming().change_site(|site| match &plan.prior {
            None => site.fabrics.push(name),
            Some(prior) => site.fabric_names.extend(prior.id.get().ok().zip(name)),
        });
    }

    fn is_built_in(&self) -> bool {
        self.id.known() == Some(&Id(DEFAULT_FABRIC))
    }

    async fn users(cx: &Context, id: &FabricId) -> fleet::Result<Users> {
        cx.wait_for_company().await;
        cx.usage().of_fabric(*id).await
    }
}
