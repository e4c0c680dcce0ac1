//! `maas-relay`: passes requests on to a real MAAS, through the sandbox's faults and request log.
//!
//! It is a program of its own so that the sandbox, which users run, can contact nothing.

use std::error::Error;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use clap::Parser;
use maas_sandbox::api::{Reply, Request};
use maas_sandbox::server::{self, Backend, Front, Listener, Wire};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE};
use reqwest::redirect::Policy;
use url::Url;

/// The headers of a reply that a client of MAAS reads.
const REPLY_HEADERS: [&str; 4] = ["content-type", "location", "retry-after", "workaround"];

/// Listens on loopback, prints its URL, and exits when standard input closes
#[derive(Parser)]
struct Options {
    /// The real MAAS
    url: Url,
}

struct Relay {
    front: Front,
    client: reqwest::Client,
    maas: Url,
}

impl Relay {
    async fn pass_on(&self, Wire { head, body }: &Wire) -> reqwest::Result<Reply> {
        let mut url = self.maas.clone();
        url.set_path(head.uri.path());
        url.set_query(head.uri.query());
        let mut request = self.client.request(head.method.clone(), url).body(body.clone());
        for name in [AUTHORIZATION, CONTENT_TYPE] {
            if let Some(value) = head.headers.get(&name) {
                request = request.header(name, value);
            }
        }
        let started = Instant::now();
        let response = request.send().await?;
        let status = response.status().as_u16();
        let header = |name| Some((name, response.headers().get(name)?.to_str().ok()?.to_owned()));
        let headers = REPLY_HEADERS.into_iter().filter_map(header).collect();
        let body = response.bytes().await?.into();
        let cost_ms = started.elapsed().as_secs_f64() * 1000.0;
        Ok(Reply { headers, body, cost_ms, ..Reply::text(status, "") })
    }
}

impl Backend for Relay {
    fn front(&self) -> &Front {
        &self.front
    }

    async fn serve(&self, _: &Request, wire: &Wire) -> Reply {
        let failure = |error| Reply::text(502, format!("maas-relay: {error:?}"));
        self.pass_on(wire).await.unwrap_or_else(failure)
    }

    fn now(&self) -> SystemTime {
        SystemTime::now()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let maas = Options::parse().url;
    let client = reqwest::Client::builder().redirect(Policy::none()).build()?;
    let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), None)?;
    server::exit_with_stdin();
    println!("http://{}/MAAS", listener.address);
    let relay = Arc::new(Relay { front: Front::default(), client, maas });
    Ok(listener.serve(relay, Default::default()).await?)
}
