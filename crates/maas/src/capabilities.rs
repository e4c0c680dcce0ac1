//! What this MAAS can do, and what the API key may do.

use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::OnceCell;

use crate::transport::{Form, Path};
use crate::{Client, Error, Result, User};

/// Something that not every supported version of MAAS has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Machines can be registered as DPUs.
    Dpus,
    /// A user's rights come from groups, whatever `is_superuser` says.
    Entitlements,
    /// Each region controller has a copy of every image, and rack controllers need none.
    ImagesOnRegions,
    /// A site that erases on every release does so in its own way, whatever the request asks for.
    ImposedEraseMode,
    /// The power type `nova` can no longer be set.
    NoNovaDriver,
    /// A subnet that overlaps another is refused.
    OverlapRefused,
    /// A machine without disks can be powered on with no OS or link on record.
    PowerOnWithoutOs,
    /// An import begins only after every boot source has been read.
    QueuedImports,
    /// An Ubuntu release can be deployed by its number, such as `24.04`.
    ReleaseNumbers,
    ReleaseScripts,
    ReservedIps,
    /// Every change to DNS reaches BIND, since each zone is written anew.
    WholeZoneWrites,
}

impl Feature {
    /// The first version that has it.
    pub const fn since(self) -> &'static str {
        match self {
            Self::ImagesOnRegions | Self::PowerOnWithoutOs | Self::ReleaseScripts => "3.5",
            Self::ImposedEraseMode => "3.5.4",
            Self::ReleaseNumbers | Self::ReservedIps => "3.6",
            Self::Dpus | Self::OverlapRefused | Self::WholeZoneWrites => "3.7",
            Self::Entitlements | Self::NoNovaDriver | Self::QueuedImports => "3.8",
        }
    }

    /// The error for a MAAS that lacks it.
    pub const fn unsupported(self) -> Error {
        Error::Unsupported { since: self.since() }
    }
}

/// The major, minor and patch numbers.
type Version = (u32, u32, u32);

/// Reads a version such as `3.7.3` or `3.5.0~rc1`.
fn parse_version(text: &str) -> Version {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(str::parse);
    let mut next = || numbers.next().and_then(Result::ok).unwrap_or(0);
    (next(), next(), next())
}

#[derive(Deserialize)]
struct VersionReply {
    version: String,
}

/// The answers that a connection has had so far.
#[derive(Default)]
pub(crate) struct Answers {
    version: OnceCell<Version>,
    user: OnceCell<User>,
    edits_machines: OnceCell<bool>,
    pub made_machines: std::sync::Mutex<std::collections::HashSet<crate::SystemId>>,
    pub vm_host_places: std::sync::Mutex<crate::endpoints::Places>,
    pub(crate) last_ids: crate::retry::LastIds,
}

/// Answers questions about MAAS's version and the key's rights. A connection asks MAAS for each
/// when it is first needed, and never again.
#[derive(Clone, Copy)]
pub struct Capabilities<'a> {
    client: &'a Client,
}

impl Client {
    pub fn capabilities(&self) -> Capabilities<'_> {
        Capabilities { client: self }
    }
}

impl<'a> Capabilities<'a> {
    pub async fn has(self, feature: Feature) -> Result<bool> {
        let ask = || async {
            let reply: VersionReply = self.client.read(Path::new("version").get()).await?;
            Ok::<_, Error>(parse_version(&reply.version))
        };
        let version = self.client.answers.version.get_or_try_init(ask).await?;
        Ok(*version >= parse_version(feature.since()))
    }

    /// The name of the user that the key belongs to.
    pub async fn username(self) -> Result<&'a str> {
        Ok(&self.user().await?.username)
    }

    /// Like [`username`](Self::username), but `None` if that would take a request.
    pub fn known_username(self) -> Option<&'a str> {
        self.client.answers.user.get().map(|user| user.username.as_str())
    }

    pub async fn is_admin(self) -> Result<bool> {
        if self.user().await?.is_superuser {
            return Ok(true);
        }
        if !self.has(Feature::Entitlements).await? {
            return Ok(false);
        }
        // No user may read their own groups, so this tries a read that takes the right to edit every machine.
        let no_machine = Form::new().put("id", "none");
        let request = Path::new("machines").get().op("power_parameters").query(no_machine);
        let ask = || async {
            match self.client.read_unexplained::<IgnoredAny>(&request).await {
                Err(error) if error.is_forbidden() => Ok(false),
                read => read.map(|_| true),
            }
        };
        self.client.answers.edits_machines.get_or_try_init(ask).await.copied()
    }

    pub(crate) async fn user(self) -> Result<&'a User> {
        // Explaining a refusal asks for the user, which would wait for this very call.
        let whoami = Path::new("users").get().op("whoami");
        self.client.answers.user.get_or_try_init(|| self.client.read_unexplained(&whoami)).await
    }
}
