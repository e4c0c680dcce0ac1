use crate::prelude::*;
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

fn is_via(route: &api::StaticRoute, gateway: &str) -> bool {
    route.gateway_ip.parse::<std::net::IpAddr>() == gateway.parse()
}

impl StaticRoute {
    async fn request(&self, cx: &Context) -> Result<api::StaticRouteParams> {
        let source = to::Subnet::get(cx, &self.source.key()).await.at(Self::SOURCE)?;
        let destination = to::Subnet::get(cx, &self.destination.key()).await;
        let destination = Some(destination.at(Self::DESTINATION)?.id);
        Ok(api::StaticRouteParams { source: Some(source.id), destination, ..self.params() })
    }
}

impl Lifecycle<Maas> for StaticRoute {
    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::StaticRoute>>> {
        let ends = want.request(cx).await.map(|it| (it.source, it.destination))?;
        let mut routes = cx.maas().static_routes().list().await?.into_iter();
        let found = routes.find(|it| {
            (Some(it.source.id), Some(it.destination.id)) == ends && is_via(it, &want.gateway_ip)
        });
        Ok(found.map(Existing::Conflict))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::StaticRoute> {
        Ok(cx.maas().static_routes().create(&want.request(cx).await?).await?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::StaticRoute>> {
        Ok(cx.maas().static_routes().find(prior.id.get()?).await?)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::StaticRoute> {
        let request = change.want.request(cx).await?;
        Ok(cx.maas().static_routes().update(change.prior.id.get()?, &request).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Ok(cx.maas().static_routes().delete(prior.id.get()?).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::StaticRoute> {
        let found = match (id.parse(), id.split(',').collect::<Vec<_>>().as_slice()) {
            (Ok(id), _) => cx.maas().static_routes().find(id).await?,
            (_, [source, destination, gateway @ ..]) if gateway.len() < 2 => {
                let source = to::Subnet::get(cx, source).await?.id;
                let destination = to::Subnet::get(cx, destination).await?.id;
                let mut routes = cx.maas().static_routes().list().await?;
                routes.retain(|it| (it.source.id, it.destination.id) == (source, destination));
                routes.retain(|it| gateway.iter().all(|gateway| is_via(it, gateway)));
                only("static route", id, routes, |it| format!("{} (via {})", it.id, it.gateway_ip))?
            }
            _ => return Err(bad_import_id(id, "an id, or SOURCE,DESTINATION[,GATEWAY]")),
        };
        found.ok_or_else(|| {
            Diagnostic::error("Nothing to import", format!("There is no static route {id:?}."))
        })
    }
}
