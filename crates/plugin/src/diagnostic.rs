//! Errors and warnings as Terraform shows them.

use explain::Explain;

use super::model::Path;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// One step of the way to an attribute.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Attribute(&'static str),
    Index(usize),
    Key(String),
}

/// A path as HCL writes it, such as `bonds["bond0"].interfaces[1]`.
pub(super) fn spell(path: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Attribute(name) => format!(".{name}"),
        Step::Index(index) => format!("[{index}]"),
        Step::Key(key) => format!("[{key:?}]"),
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}

/// An error or a warning: what happened, what to do, and where in the configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub(super) is_error: bool,
    pub(super) summary: String,
    pub(super) detail: String,
    pub(super) path: Vec<Step>,
    /// Names that the remote system blamed. The first that is an attribute becomes the path.
    pub(super) suspects: Vec<String>,
    /// Whether the cause is an outage, a timeout or an interruption, and not a refusal.
    pub is_passing: bool,
    pub(super) is_once: bool,
    pub(super) is_moot_if_destroyed: bool,
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        let (summary, detail) = (summary.into(), detail.into());
        Self {
            is_error: true,
            summary,
            detail,
            path: Vec::new(),
            suspects: Vec::new(),
            is_passing: false,
            is_once: false,
            is_moot_if_destroyed: false,
        }
    }

    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { is_error: false, ..Self::error(summary, detail) }
    }

    /// A fault in the provider itself.
    pub fn bug(detail: impl std::fmt::Display) -> Self {
        Self::error("Internal provider error", format!("{detail}. Please report this."))
    }

    /// Points at an attribute or at a place inside one, unless this already points somewhere.
    #[must_use]
    pub fn at<M, T>(self, place: impl Into<Path<M, T>>) -> Self {
        if self.path.is_empty() { self.at_steps(place.into().steps()) } else { self }
    }

    /// Terraform cannot show every place inside an attribute, so the message names it too.
    pub(super) fn at_steps(self, path: Vec<Step>) -> Self {
        let named = match path.len() {
            0 | 1 => self,
            _ => self.note(format!("This is about `{}`.", spell(&path))),
        };
        Self { path, ..named }
    }

    /// Points at the first of `names` that is an attribute, if nothing better is known.
    #[must_use]
    pub fn at_first_of(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.suspects.extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds a paragraph, usually the step to take.
    #[must_use]
    pub fn note(mut self, text: impl std::fmt::Display) -> Self {
        self.detail = format!("{}\n\n{text}", self.detail);
        self
    }

    /// The same message as a warning: for what a plan foresees and an apply enforces.
    #[must_use]
    pub fn into_warning(self) -> Self {
        Self { is_error: false, ..self }
    }

    /// For a warning that names its subject, and that many resources may have. A plan shows it once.
    #[must_use]
    pub fn once(self) -> Self {
        Self { is_once: true, ..self }
    }

    /// For a refresh's warning that is moot if the plan destroys the resource.
    #[must_use]
    pub fn unless_destroyed(self) -> Self {
        Self { is_moot_if_destroyed: true, ..self }
    }

    /// Says whether trying again later may well succeed.
    #[must_use]
    pub fn passing(self, is_passing: bool) -> Self {
        Self { is_passing, ..self }
    }

    /// Whether it has this summary.
    pub fn is(&self, summary: &str) -> bool {
        self.summary == summary
    }

    pub(super) fn under(mut self, step: Step) -> Self {
        self.path.insert(0, step);
        self
    }

    pub(super) fn on(self, attribute: &'static str) -> Self {
        self.under(Step::Attribute(attribute))
    }
}

impl<E: Explain> From<E> for Diagnostic {
    fn from(error: E) -> Self {
        Self::error(error.summary(), error.detail())
            .at_first_of(error.suspects())
            .passing(error.is_passing())
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.detail.strip_suffix('.') == Some(&self.summary) {
            true => write!(out, "{}", self.detail),
            false => write!(out, "{}: {}", self.summary, self.detail),
        }
    }
}

/// An `import` block for the user to paste, indented to stand out in a message.
pub fn import_block(resource_type: &str, id: impl ToString) -> String {
    // A JSON string is an HCL string, once its template markers are escaped.
    let id = serde_json::Value::from(id.to_string()).to_string();
    let id = id.replace("${", "$${").replace("%{", "%%{");
    format!("  import {{\n    to = {resource_type}.NAME\n    id = {id}\n  }}")
}

/// Points the error of a result at an attribute.
pub trait At<V> {
    fn at<M, T>(self, place: impl Into<Path<M, T>>) -> Result<V>;
}

impl<V, E: Into<Diagnostic>> At<V> for Result<V, E> {
    fn at<M, T>(self, place: impl Into<Path<M, T>>) -> Result<V> {
        self.map_err(|error| error.into().at(place))
    }
}
