//! `static-routes/`

use super::Subnet;
use super::prelude::*;

reply! {
    pub struct StaticRoute {
        pub id: u64,
        pub source: Subnet,
        pub destination: Subnet,
        pub gateway_ip: String,
        pub metric: i64,
    }
}

numbered!(StaticRoute, "static-routes");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StaticRouteParams {
    /// A subnet's id.
    pub source: Option<u64>,
    pub destination: Option<u64>,
    pub gateway_ip: Option<String>,
    pub metric: Option<i64>,
}

impl StaticRouteParams {
    fn form(&self) -> Form {
        Form::new()
            .set("source", &self.source)
            .set("destination", &self.destination)
            .set("gateway_ip", &self.gateway_ip)
            .set("metric", &self.metric)
    }
}

impl Endpoint<'_, StaticRoute> {
    pub async fn create(self, params: &StaticRouteParams) -> Result<StaticRoute> {
        let has_key = |route: &StaticRoute| {
            params.source == Some(route.source.id)
                && params.destination == Some(route.destination.id)
                && same_ip(&params.gateway_ip, &route.gateway_ip)
        };
        self.post_unique(label("static route via", &params.gateway_ip), params.form(), has_key)
            .await
    }

    pub async fn update(self, id: u64, params: &StaticRouteParams) -> Result<StaticRoute> {
        self.put(id, params.form()).await
    }
}
