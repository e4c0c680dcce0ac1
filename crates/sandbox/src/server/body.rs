//! Reads an HTTP request into the parameters that MAAS's handlers see.

use std::convert::Infallible;

use axum::body::Bytes;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::request::Parts;

use crate::api::{Reply, Request};
use crate::rules::{Params, Upload};

/// The `client_max_body_size` of the nginx in front of MAAS, which answers with a page of its own.
const MAX_BODY_BYTES: usize = 10 << 20;
const TOO_LARGE: &str = "<html><body><h1>413 Request Entity Too Large</h1></body></html>";
const MAX_FIELDS: usize = 1000;
const TOO_MANY: &str =
    "The number of GET/POST parameters exceeded settings.DATA_UPLOAD_MAX_NUMBER_FIELDS.";

/// A request as it came.
pub struct Wire {
    pub head: Parts,
    pub body: Bytes,
}

pub async fn read(request: axum::extract::Request) -> Result<(Request, Wire), Reply> {
    let (head, body) = request.into_parts();
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let bytes = axum::body::to_bytes(body, MAX_BODY_BYTES).await;
    let bytes = bytes.map_err(|_| Reply::html(413, TOO_LARGE))?;
    let content_type = header(CONTENT_TYPE).unwrap_or_default();
    let form = if content_type.starts_with("multipart/form-data") {
        multipart(content_type, bytes.clone())
            .await
            .map_err(|error| Reply::text(400, error.to_string()))?
    } else if content_type.starts_with("application/x-www-form-urlencoded") {
        (Params::parse(&bytes), Vec::new())
    } else {
        // Many of MAAS's handlers ignore a body that is not a form, so the sandbox always does.
        Default::default()
    };
    let query = Params::parse(head.uri.query().unwrap_or_default().as_bytes());
    if form.0.0.len().max(query.0.len()) > MAX_FIELDS {
        return Err(Reply::text(500, TOO_MANY));
    }
    let authorization = header(AUTHORIZATION).map(Into::into);
    let body = if head.method == "PUT" { bytes.to_vec() } else { Vec::new() };
    let request = Request {
        body,
        ..Request::new(head.method.as_str(), head.uri.path(), query, form, authorization)
    };
    Ok((request, Wire { head, body: bytes }))
}

async fn multipart(content_type: &str, bytes: Bytes) -> multer::Result<(Params, Vec<Upload>)> {
    let stream = futures_util::stream::iter([Ok::<_, Infallible>(bytes)]);
    let mut parts = multer::Multipart::new(stream, multer::parse_boundary(content_type)?);
    let (mut params, mut uploads) = (Params::default(), Vec::new());
    while let Some(part) = parts.next_field().await? {
        let field = part.name().unwrap_or_default().into();
        if part.file_name().is_some_and(|name| !name.is_empty()) {
            uploads.push(Upload { field, content: part.bytes().await?.into() });
        } else {
            params.0.push((field, part.text().await?));
        }
    }
    Ok((params, uploads))
}
