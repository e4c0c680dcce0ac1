//! `static-routes/`

use super::Subnet;
use super::prelude::*;

database_ids! { StaticRouteId: "a static route" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct StaticRoute {
    pub id: StaticRouteId,
    pub source: Subnet,
    pub destination: Subnet,
    pub gateway_ip: String,
    pub metric: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StaticRouteParams {
    pub source: Option<SubnetId>,
    pub destination: Option<SubnetId>,
    pub gateway_ip: Option<String>,
    pub metric: Option<i64>,
}

impl Collection for StaticRoute {
    type Id = StaticRouteId;
    type Params = StaticRouteParams;

    const PATH: &'static str = "static-routes";
    const ALSO_CHANGED_BY: &'static [&'static str] = TOPOLOGY;

    fn id(&self) -> StaticRouteId {
        self.id
    }

    fn form(params: &StaticRouteParams) -> Form {
        Form::new()
            .set("source", &params.source)
            .set("destination", &params.destination)
            .set("gateway_ip", &params.gateway_ip)
            .set("metric", &params.metric)
    }

    fn creation(params: &StaticRouteParams) -> Creation {
        Creation::unique("static route via", &params.gateway_ip)
    }

    fn matches(&self, params: &StaticRouteParams) -> bool {
        params.source == Some(self.source.id)
            && params.destination == Some(self.destination.id)
            && same_ip(&params.gateway_ip, &self.gateway_ip)
    }
}

impl Named for StaticRoute {
    const NOUN: &'static str = "static route";

    fn name(&self) -> String {
        format!("{},{},{}", self.source.cidr, self.destination.cidr, self.gateway_ip)
    }
}
