use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use crate::shared::spellings::is_same_ip;
use fleet::only;

/// A route from one subnet to another, which machines get at their next deployment.
#[derive(Resource)]
#[tf(name = "static_route", subcategory = "Networking")]
#[tf(reads = api::StaticRoute, writes = api::StaticRouteParams)]
pub struct StaticRoute {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::StaticRouteId>>,
    /// The subnet whose machines get the route, by name, CIDR or id.
    #[tf(update, key, from = by_name(&it.source))]
    source: Ref<to::Subnet>,
    /// The subnet that it leads to, by name, CIDR or id.
    #[tf(update, key, from = by_name(&it.destination))]
    destination: Ref<to::Subnet>,
    /// The next hop, an address in `source`.
    #[tf(update, key)]
    gateway_ip: Ip,
    /// Of two routes to one place, the one with the lower metric wins.
    #[tf(update, default = 0, range = 0..=2_147_483_647)]
    metric: i64,
}

fn by_name(subnet: &api::Subnet) -> Ref<to::Subnet> {
    Ref::named(&subnet.name, subnet.id, [subnet.cidr.clone()])
}

default_lifecycle!(StaticRoute);

impl Plain for StaticRoute {
    fn address(&self) -> Result<api::StaticRouteId> {
        self.id.get()
    }

    fn check_config(config: &Draft<Self>) -> Result<()> {
        let network = |key| api::parse_cidr(&config.get::<Ref<to::Subnet>>(key)?.spelling());
        if let Some((from, to)) = network(Self::SOURCE).zip(network(Self::DESTINATION))
            && (from == to || from.addr().is_ipv6() != to.addr().is_ipv6())
        {
            let reason = "A route leads to another subnet of the same IP version.";
            return Err(Diagnostic::error("Invalid destination", reason).at(Self::DESTINATION));
        }
        to::Subnet::require_inside(config.get(Self::SOURCE), config.get(Self::GATEWAY_IP))
            .at(Self::GATEWAY_IP)
    }

    /// An update sends the whole route too.
    async fn request(
        &self,
        cx: &Context,
        _: api::StaticRouteParams,
    ) -> Result<api::StaticRouteParams> {
        let source = to::Subnet::get(cx, &self.source.key()).await.at(Self::SOURCE)?;
        let destination = to::Subnet::get(cx, &self.destination.key()).await;
        let destination = Some(destination.at(Self::DESTINATION)?.id);
        Ok(api::StaticRouteParams { source: Some(source.id), destination, ..self.params() })
    }

    async fn look_up(cx: &Context, id: &str) -> Result<api::StaticRoute> {
        let found = match (id.parse(), id.split(',').collect::<Vec<_>>().as_slice()) {
            (Ok(id), _) => cx.maas().static_routes().find(id).await?,
            (_, [source, destination, gateway @ ..]) if gateway.len() < 2 => {
                let source = to::Subnet::get(cx, source).await?.id;
                let destination = to::Subnet::get(cx, destination).await?.id;
                let mut routes = cx.maas().static_routes().list().await?;
                routes.retain(|it| (it.source.id, it.destination.id) == (source, destination));
                routes
                    .retain(|it| gateway.iter().all(|gateway| is_same_ip(&it.gateway_ip, gateway)));
                only("static route", id, routes, |it| format!("{} (via {})", it.id, it.gateway_ip))?
            }
            _ => return Err(bad_import_id(id, "an id, or SOURCE,DESTINATION[,GATEWAY]")),
        };
        found.ok_or_else(|| nothing_to_import("static route", id))
    }
}
