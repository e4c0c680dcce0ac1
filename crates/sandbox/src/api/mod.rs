//! The MAAS API as a function from a parsed request to a reply. It knows nothing of sockets.

mod auth;
mod cost;
mod reply;
mod router;
mod routes;
mod site_routes;

use std::time::{Duration, SystemTime};

pub use auth::Keys;
pub use reply::Reply;
use router::{Access, Router};

use crate::model::{User, World};
use crate::render::{API_ROOT, NodeCache};
use crate::rules::account::{groups, tokens};
use crate::rules::seed::Seed;
use crate::rules::{Call, Params, Result, Upload};

pub struct Request {
    pub method: String,
    /// Under the API's root and without `op-x`, or whole if it lies elsewhere.
    pub path: String,
    pub op: Option<String>,
    pub query: Params,
    pub form: Params,
    pub uploads: Vec<Upload>,
    /// The body of a PUT, as it came.
    pub body: Vec<u8>,
    pub authorization: Option<String>,
}

impl Request {
    /// The operation may be given as `.../op-x`, as `?op=x` or in the form.
    pub fn new(
        method: &str,
        path: &str,
        query: Params,
        (form, uploads): (Params, Vec<Upload>),
        authorization: Option<String>,
    ) -> Self {
        let path = path.strip_prefix(API_ROOT).unwrap_or(path);
        let last = path.rsplit('/').next().unwrap_or_default();
        let (path, op) = match (last.strip_prefix("op-"), path.strip_suffix(last)) {
            (Some(op), Some(base)) => (base, Some(op)),
            _ => (path, query.filled("op").or(form.filled("op").filter(|_| method == "POST"))),
        };
        Self {
            method: method.into(),
            path: path.into(),
            op: op.map(Into::into),
            query,
            form,
            uploads,
            body: Vec::new(),
            authorization,
        }
    }
}

pub struct Maas {
    pub world: World,
    /// Seconds by which its clock is ahead.
    pub clock_offset: i32,
    keys: Keys,
    router: Router,
    cache: NodeCache,
}

impl Maas {
    pub fn new(seed: &Seed, keys: Keys) -> Self {
        let router = routes::all(seed.version);
        let mut world = seed.build();
        tokens::add(&mut world, User::ADMIN, None, keys.admin.clone());
        tokens::add(&mut world, User::ORDINARY, None, keys.user.clone());
        world.commit();
        Self { world, clock_offset: 0, keys, router, cache: NodeCache::default() }
    }

    pub fn now(&self) -> SystemTime {
        let offset = Duration::from_secs(self.clock_offset.unsigned_abs().into());
        let now = SystemTime::now();
        if self.clock_offset < 0 {
            (now - offset).max(SystemTime::UNIX_EPOCH)
        } else {
            now + offset
        }
    }

    /// Serves one request as one transaction.
    pub fn serve(&mut self, request: &Request) -> Reply {
        let reply = self.dispatch(request).unwrap_or_else(Reply::from);
        if reply.status < 400 {
            if request.method != "GET" && self.world.is_3_4() {
                self.world.bind.note_write(&request.path);
            }
            self.world.commit();
        } else {
            self.world.roll_back();
        }
        reply
    }

    fn dispatch(&mut self, request: &Request) -> Result<Reply> {
        let now = self.now();
        let endpoint = self.router.find(request)?;
        let user = self.keys.authenticate(&self.world, request.authorization.as_deref(), now)?;
        let route = endpoint
            .route(request, if user.is_some() { Access::Key } else { Access::Anonymous })?;
        let user = groups::entitled(&self.world, user.unwrap_or(User::ORDINARY));
        let names_rights = self.world.is_3_8();
        let mut call = Call {
            world: &mut self.world,
            user,
            args: &endpoint.args,
            query: &request.query,
            form: &request.form,
            uploads: &request.uploads,
            body: &request.body,
        };
        let mut reply = (route.handler)(&mut call, &mut self.cache)
            .map_err(
                |error| if names_rights { groups::reword(error, &request.path) } else { error },
            )
            .unwrap_or_else(Reply::from);
        reply.cost_ms = cost::milliseconds(route, reply.items);
        Ok(reply)
    }
}
