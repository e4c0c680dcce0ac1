//! Finds the handler for a method, path and operation, and refuses as MAAS does when there is none.

use percent_encoding::percent_decode_str;

use super::reply::IntoReply;
use super::{Reply, Request};
use crate::render::{API_ROOT, NodeCache};
use crate::rules::{Call, Error, Result};

type Handler = Box<dyn Fn(&mut Call, &mut NodeCache) -> Result<Reply> + Send>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Key,
    Anonymous,
}

pub struct Route {
    pub method: &'static str,
    /// A `*` stands for one segment.
    pub path: &'static str,
    pub op: Option<&'static str>,
    access: Access,
    pub handler: Handler,
}

/// The routes of one path.
pub struct Resource {
    path: &'static str,
    routes: Vec<Route>,
}

#[derive(Default)]
pub struct Router(Vec<Resource>);

/// A resource that a request's path matched, and what stood for each `*`.
pub struct Endpoint<'a> {
    routes: &'a [Route],
    pub args: Vec<String>,
}

impl Router {
    pub fn at(&mut self, path: &'static str) -> &mut Resource {
        let index = self.0.iter().position(|resource| resource.path == path).unwrap_or_else(|| {
            self.0.push(Resource { path, routes: Vec::new() });
            self.0.len() - 1
        });
        &mut self.0[index]
    }

    pub fn find(&self, request: &Request) -> Result<Endpoint<'_>> {
        // A CIDR or a file's name, with its slashes, counts as one segment.
        let path = match request.path.strip_suffix('/').and_then(|path| path.split_once('/')) {
            Some((root @ ("subnets" | "files"), name)) => {
                &format!("{root}/{}/", name.replace('/', "%2F"))
            }
            _ => &request.path,
        };
        let segments: Vec<&str> = path.split('/').collect();
        let found = self.0.iter().find_map(|resource| {
            Some(Endpoint { args: arguments(resource.path, &segments)?, routes: &resource.routes })
        });
        found.ok_or_else(|| {
            let root = if request.path.starts_with('/') { "" } else { API_ROOT };
            Error::Text(404, format!("Unknown API endpoint: {root}{}.", request.path))
        })
    }
}

fn arguments(pattern: &str, segments: &[&str]) -> Option<Vec<String>> {
    let (mut args, mut segments) = (Vec::new(), segments.iter());
    for part in pattern.split('/') {
        match *segments.next()? {
            segment if part == "*" && !segment.is_empty() => {
                args.push(percent_decode_str(segment).decode_utf8_lossy().into());
            }
            segment if part == segment => {}
            _ => return None,
        }
    }
    segments.next().is_none().then_some(args)
}

impl<'a> Endpoint<'a> {
    pub fn route(&self, request: &Request, access: Access) -> Result<&'a Route> {
        let open = || self.routes.iter().filter(|route| route.access == access);
        let with_method = || open().filter(|route| route.method == request.method);
        if let Some(route) = with_method().find(|route| route.op == request.op.as_deref()) {
            return Ok(route);
        }
        Err(match (with_method().next(), access) {
            (Some(_), _) => {
                let (method, op) = (&request.method, request.op.as_deref().unwrap_or("None"));
                Error::bad_request(format!("Unrecognised signature: method={method} op={op}"))
            }
            (None, Access::Anonymous) => Error::Text(401, "Forbidden".into()),
            (None, Access::Key) => Error::Text(405, String::new()),
        })
    }
}

impl Resource {
    /// `signature` is a method and perhaps an operation, such as `GET` or `POST deploy`.
    pub fn on<T: IntoReply>(
        &mut self,
        signature: &'static str,
        rule: impl Fn(&mut Call) -> Result<T> + Send + 'static,
    ) -> &mut Self {
        let (method, op) =
            signature.split_once(' ').map_or((signature, None), |(m, op)| (m, Some(op)));
        let handler: Handler =
            Box::new(move |call, cache| Ok(rule(call)?.into_reply(call.world, cache)));
        self.routes.push(Route { method, path: self.path, op, access: Access::Key, handler });
        self
    }

    /// Makes the last route one for requests without credentials.
    pub fn anonymous(&mut self) -> &mut Self {
        if let Some(route) = self.routes.last_mut() {
            route.access = Access::Anonymous;
        }
        self
    }
}
