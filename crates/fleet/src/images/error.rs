//! What can go wrong with images.

use explain::Explain;

use crate::{STILL_IN_USE, Users};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fleet(#[from] crate::Error),
    #[error(
        "{} Nothing was changed. Release or remove them first, in an apply of their own, or set \
         `remove_in_use = true`",
        .0.sentence()
    )]
    InUse(Users),
    #[error(
"{} An import would delete it, so none was started. Select it again, or set `remove_in_use = true`",
.0.sentence()
)]
    Unselected(Users),
    #[error(
        "MAAS's import ended without {missing}. Its API gives no cause: see the Images page or the \
         region's log. Check that the region reaches the boot source, has its keyring and has disk \
         space, and that the source has those images"
    )]
    NotImported { missing: String },
    #[error("cannot read {path}: {reason}")]
    File { path: String, reason: String },
    #[error("the SHA-256 of {path} is {found}, not {wanted}. Nothing was uploaded")]
    OtherContent { path: String, found: String, wanted: String },
    #[error("somebody deleted image {name}, or uploaded another, during this upload. Apply again")]
    Displaced { name: String },
    #[error(
        "another resource or another person has just made image {name}. Nothing was uploaded. Give \
         each image a name of its own, or import that one"
    )]
    Taken { name: String },
}

impl From<maas::Error> for Error {
    fn from(error: maas::Error) -> Self {
        Self::Fleet(error.into())
    }
}

impl Error {
    /// Whether MAAS refused a request with one of these words.
    pub(super) fn says(&self, words: &[&str]) -> bool {
        let Self::Fleet(crate::Error::Maas(error)) = self else { return false };
        error.problems().iter().any(|it| words.iter().any(|words| it.message.contains(words)))
    }
}

impl Explain for Error {
    fn summary(&self) -> String {
        match self {
            Self::Fleet(error) => error.summary(),
            Self::InUse(_) | Self::Unselected(_) => STILL_IN_USE.into(),
            Self::NotImported { .. } => "MAAS did not import the image".into(),
            Self::File { .. } => "The image's file cannot be read".into(),
            Self::OtherContent { .. } => "The file has another hash".into(),
            Self::Displaced { .. } => "The image changed during its upload".into(),
            Self::Taken { .. } => "The image already exists".into(),
        }
    }

    fn wrapped(&self) -> Option<&dyn Explain> {
        match self {
            Self::Fleet(error) => Some(error),
            _ => None,
        }
    }

    fn suspects(&self) -> Vec<String> {
        match self {
            Self::Fleet(error) => error.suspects(),
            Self::InUse(_) => vec!["arches".into()],
            Self::NotImported { .. } => vec!["release".into()],
            Self::Taken { .. } => vec!["name".into()],
            Self::File { .. } => vec!["file".into()],
            Self::OtherContent { .. } => vec!["sha256".into()],
            Self::Unselected(_) | Self::Displaced { .. } => Vec::new(),
        }
    }
}
