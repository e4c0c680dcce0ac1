//! The links of an interface to subnets.

use super::prelude::*;
use super::{Interface, InterfaceWriter, Machine, Subnet};
use crate::Error;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Link {
    pub id: LinkId,
    pub mode: LinkMode,
    /// An AUTO link has one only from deployment on.
    #[serde(default, deserialize_with = "nullable")]
    pub ip_address: Option<String>,
    #[serde(default)]
    pub subnet: Option<Subnet>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkParams {
    pub mode: Option<LinkMode>,
    pub subnet: Option<SubnetId>,
    pub ip_address: Option<String>,
    pub default_gateway: Option<bool>,
}

impl LinkParams {
    fn has_mode(&self, mode: LinkMode) -> bool {
        self.mode == Some(mode)
    }

    fn fixed_address(&self) -> Option<String> {
        self.ip_address
            .clone()
            .filter(|address| self.has_mode(LinkMode::Static) && !address.is_empty())
    }

    fn describes(&self, link: &Link) -> bool {
        let subnet = link.subnet.as_ref().map(|subnet| subnet.id);
        self.has_mode(link.mode)
            && (self.subnet.is_none() || self.subnet == subnet)
            && same_ip(&self.fixed_address(), link.ip_address.as_deref().unwrap_or_default())
    }
}

/// The outcome of [`InterfaceWriter::link_subnet`].
#[derive(Clone, Debug, PartialEq)]
pub struct Linked {
    pub interface: Interface,
    /// The link that the call made.
    pub link: Link,
}

impl InterfaceWriter<'_> {
    /// Adds a link and leaves the others alone. A taken address gives an error that `is_taken`.
    pub async fn link_subnet(self, id: InterfaceId, params: &LinkParams) -> Result<Linked> {
        let before: Interface = match self.before.and_then(|all| all.iter().find(|it| it.id == id))
        {
            Some(before) => before.clone(),
            None => self.client.read(self.item(id).get()).await?,
        };
        let new_link = |interface: &Interface| {
            // MAAS may turn the placeholder into the new link, keeping its id.
            let is_old = |link: &Link| {
                before.links.iter().any(|old| old.id == link.id && params.describes(old))
            };
            let is_new = |link: &&Link| {
                params.describes(link) && (link.mode == LinkMode::LinkUp || !is_old(link))
            };
            interface.links.iter().filter(is_new).max_by_key(|link| link.id).cloned()
        };
        let form = Form::new()
            .set("mode", &params.mode.map(LinkMode::upper_case))
            .set("subnet", &params.subnet)
            .set("ip_address", &params.ip_address.as_ref().filter(|address| !address.is_empty()))
            .set("default_gateway", &params.default_gateway);
        let unique = params.fixed_address().is_some()
            || params.has_mode(LinkMode::Dhcp)
            || params.has_mode(LinkMode::LinkUp);
        let object = format!("a new link on interface {} of {}", before.name, self.system_id);
        let effect = |client: Client| async move {
            let now: Interface = client.read(self.item(id).get()).await?;
            Ok(new_link(&now).map(|_| now))
        };
        let send = |form: Form| {
            let request = self.item(id).post(form).op("link_subnet");
            self.client
                .write(Write::creating(object.clone(), request, Resend::if_unique(unique)), effect)
        };
        let interface = match send(form.clone()).await {
            // MAAS counts a DHCP lease, such as commissioning leaves, as another link. Force would
            // delete real links too, so there must be none.
            Err(error) if params.has_mode(LinkMode::LinkUp) && error.fields() == ["mode"] => {
                let now: Interface = self.client.read(self.item(id).get()).await?;
                if now.links.iter().any(|link| link.mode != LinkMode::LinkUp) {
                    return Err(error);
                }
                send(form.put("force", true)).await?
            }
            outcome => outcome?,
        };
        let missing = || Error::BadReply { reason: "it does not show the new link".into() };
        Ok(Linked { link: new_link(&interface).ok_or_else(missing)?, interface })
    }

    /// Removes a link; one that is gone already counts as removed. MAAS also deletes each DNS name
    /// that this leaves without an address.
    pub async fn unlink_subnet(self, id: InterfaceId, link_id: LinkId) -> Result<Interface> {
        match self.apply(id, "unlink_subnet", Form::new().put("id", link_id)).await {
            Err(error) if error.fields() == ["id"] => {
                let now: Interface = self.client.read(self.item(id).get()).await?;
                if now.links.iter().any(|link| link.id == link_id) { Err(error) } else { Ok(now) }
            }
            outcome => outcome,
        }
    }

    /// Makes the link's subnet the default gateway of its address family.
    pub async fn set_default_gateway(self, id: InterfaceId, link_id: LinkId) -> Result<Interface> {
        self.apply(id, "set_default_gateway", Form::new().put("link_id", link_id)).await
    }

    /// Clears the default gateways of both address families.
    pub async fn clear_default_gateways(self) -> Result<()> {
        let request = Path::new("machines").join(self.system_id).post(Form::new());
        self.client
            .write_idempotent::<Machine>(request.op("clear_default_gateways"))
            .await
            .map(drop)
    }
}
