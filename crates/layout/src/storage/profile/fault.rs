//! Why a profile is refused, and where in it.

/// An entry of a profile, by its keys.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// The map of disks as a whole.
    Everything,
    Disks(String),
    Partition(String, usize),
    Raid(String),
    Group(String),
    Volume(String, String),
    Bcache(String),
}

/// An entry, or one of its arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub part: Part,
    pub argument: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub summary: String,
    pub detail: String,
    pub place: Box<Place>,
}

impl Part {
    pub(super) fn fault(&self, summary: &str, detail: impl Into<String>) -> Fault {
        let place = Box::new(Place { part: self.clone(), argument: None });
        Fault { summary: summary.to_owned(), detail: detail.into(), place }
    }

    pub(super) fn invalid(&self, argument: &'static str, detail: impl Into<String>) -> Fault {
        self.fault(&format!("Invalid {argument}"), detail).at(argument)
    }
}

impl Fault {
    pub(super) fn at(mut self, argument: &'static str) -> Self {
        self.place.argument = Some(argument);
        self
    }
}
