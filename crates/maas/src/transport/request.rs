//! A request before it is signed.

use std::fmt;

use reqwest::{Method, multipart};
use url::Url;

use crate::{Error, Feature, Result};

/// Ordered pairs for a query or a body. Has no `Debug`, since values may be secret.
#[derive(Clone, Default)]
pub struct Form {
    pairs: Vec<(String, String)>,
    secrets: Vec<String>,
    upload: Option<(&'static str, Vec<u8>)>,
    pub(super) raw: Option<Vec<u8>>,
}

impl Form {
    pub fn new() -> Self {
        Self::default()
    }

    /// A body that is just these bytes.
    pub fn raw(content: Vec<u8>) -> Self {
        Self { raw: Some(content), ..Self::default() }
    }

    pub fn put(mut self, key: &str, value: impl ToString) -> Self {
        self.pairs.push((key.to_owned(), value.to_string()));
        self
    }

    /// Sends the value if there is one.
    pub fn set(self, key: &str, value: &Option<impl ToString>) -> Self {
        self.each(key, value.as_slice())
    }

    /// Like [`Form::set`], for a number that 0 clears.
    pub fn clearable<N: ToString + Default + PartialEq>(
        self,
        key: &str,
        value: &Option<N>,
    ) -> Self {
        match value {
            Some(zero) if *zero == N::default() => self.put(key, ""),
            other => self.set(key, other),
        }
    }

    /// Like [`Form::set`], for a reference that `Some(None)` clears.
    pub fn reference(self, key: &str, value: &Option<Option<impl ToString>>) -> Self {
        self.set(
            key,
            &value.as_ref().map(|id| id.as_ref().map_or(String::new(), ToString::to_string)),
        )
    }

    /// Repeats the key for each value.
    pub fn each(mut self, key: &str, values: &[impl ToString]) -> Self {
        self.pairs.extend(values.iter().map(|value| (key.to_owned(), value.to_string())));
        self
    }

    pub fn repeated(self, key: &str, values: &Option<Vec<impl ToString>>) -> Self {
        self.each(key, values.as_deref().unwrap_or_default())
    }

    /// Sends a list as one value, for the fields where MAAS keeps only the last repeat.
    pub fn joined(self, key: &str, values: &Option<Vec<String>>, separator: &str) -> Self {
        self.set(key, &values.as_ref().map(|values| values.join(separator)))
    }

    /// Sends the content as a file, which makes the body multipart.
    pub fn upload(self, key: &'static str, content: Vec<u8>) -> Self {
        Self { upload: Some((key, content)), ..self }
    }

    /// Keeps this text out of errors, should MAAS quote it.
    pub fn hide(mut self, secret: &str) -> Self {
        self.secrets.push(secret.to_owned());
        self
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(String::as_str)
    }

    /// The body, if it holds a file.
    pub(super) fn multipart(&self) -> Option<multipart::Form> {
        let (key, content) = self.upload.clone()?;
        // Django takes a part for a file only if it has a file name.
        let file = multipart::Part::bytes(content).file_name(key);
        let fields = self.pairs.iter().cloned();
        let form = fields.fold(multipart::Form::new(), |form, (key, value)| form.text(key, value));
        Some(form.part(key, file))
    }

    pub(crate) fn encode(&self) -> String {
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.pairs).finish()
    }
}

/// A path under the API root. Each segment stays one segment, whatever it holds.
#[derive(Clone)]
pub struct Path {
    segments: Vec<String>,
    trailing_slash: bool,
}

impl Path {
    pub fn new(collection: &str) -> Self {
        Self { segments: vec![collection.to_owned()], trailing_slash: true }
    }

    pub fn join(mut self, segment: impl ToString) -> Self {
        self.segments.push(segment.to_string());
        self
    }

    pub fn without_trailing_slash(self) -> Self {
        Self { trailing_slash: false, ..self }
    }

    pub fn get(self) -> Request {
        self.request(Method::GET, Form::new())
    }

    pub fn post(self, form: Form) -> Request {
        self.request(Method::POST, form)
    }

    pub fn put(self, form: Form) -> Request {
        self.request(Method::PUT, form)
    }

    pub fn delete(self) -> Request {
        self.request(Method::DELETE, Form::new())
    }

    fn request(self, method: Method, form: Form) -> Request {
        let (query, kind) = (Form::new(), Kind::Plain);
        Request { method, path: self, op: None, query, form, kind, needs: None }
    }
}

/// What sets a request's limits.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// The reply grows with the fleet.
    List,
    /// MAAS may wait for a BMC before it answers.
    Bmc,
}

#[derive(Clone)]
pub struct Request {
    pub(super) method: Method,
    path: Path,
    pub(super) op: Option<&'static str>,
    query: Form,
    pub(super) form: Form,
    pub(super) kind: Kind,
    pub(super) needs: Option<Feature>,
}

impl Request {
    pub fn op(self, op: &'static str) -> Self {
        Self { op: Some(op), ..self }
    }

    pub fn query(self, query: Form) -> Self {
        Self { query, ..self }
    }

    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Names the feature that the endpoint belongs to. MAAS's answer shows whether it has the
    /// endpoint, so the version need not be asked for.
    pub fn needs(self, needs: Option<Feature>) -> Self {
        Self { needs, ..self }
    }

    pub fn is_write(&self) -> bool {
        self.method != Method::GET
    }

    /// The first segment of the path.
    pub fn collection(&self) -> &str {
        self.path.segments.first().map_or("", String::as_str)
    }

    /// The machine that the path names, if any.
    pub fn system_id(&self) -> Option<&str> {
        match self.path.segments.as_slice() {
            [root, system_id, ..] if root == "machines" || root == "nodes" => Some(system_id),
            _ => None,
        }
    }

    pub(super) fn url(&self, api: &Url) -> Result<Url> {
        // No escaping protects these. URL parsers drop dots and line breaks, and MAAS decodes a
        // slash before it routes, so each would name another object.
        let unusable = |segment: &&String| {
            matches!(segment.as_str(), "" | "." | "..")
                || segment.contains(|c: char| c == '/' || c.is_control())
        };
        if let Some(segment) = self.path.segments.iter().find(unusable) {
            return Err(Error::invalid(None, format!("{segment:?} cannot name a MAAS object")));
        }
        let mut url = api.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(&self.path.segments);
            path.extend(self.path.trailing_slash.then_some(""));
        }
        if self.op.is_some() || !self.query.is_empty() {
            let mut query = url.query_pairs_mut();
            query.extend_pairs(self.op.map(|op| ("op", op))).extend_pairs(&self.query.pairs);
        }
        Ok(url)
    }
}

/// The method, path and operation: no value, so it is safe to log.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/", self.method, self.path.segments.join("/"))?;
        self.op.map_or(Ok(()), |op| write!(f, "?op={op}"))
    }
}
