//! What the derives record about a type. The engine and the reference pages work from this alone.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::model::shape::Shape;
use super::model::{Attr, Field, Leaf, Nested, Target};
use super::{Type, Value};

/// A resource, data source, action, function, nested block or provider block.
#[derive(Clone, Default)]
pub struct Schema {
    /// Without the provider's prefix.
    pub name: &'static str,
    /// A second name for the same resource.
    pub alias: Option<&'static str>,
    pub subcategory: &'static str,
    pub description: &'static str,
    pub version: i64,
    /// Whether calls wait for something, and so take `timeouts`.
    pub waits: bool,
    /// Whether work can be left for the next apply, which `pending` then shows.
    pub resumable: bool,
    /// Whether a create may use an existing object without `adopt_existing`.
    pub finds: bool,
    /// Whether its `delete` leaves the object while any resource has a part on it.
    pub shared: bool,
    /// The arguments that stand for parts, which the type enters in the ledger itself.
    pub parts: &'static [&'static str],
    pub attributes: Vec<Attribute>,
}

impl Schema {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn ty(&self) -> Type {
        object_type(&self.attributes)
    }

    /// How long a call may take unless `timeouts` says otherwise.
    pub fn default_timeout(&self) -> Duration {
        Duration::from_secs(if self.waits { 30 * 60 } else { 5 * 60 })
    }

    /// The attributes that make up the identity, in the order of the import id.
    pub fn identity(&self) -> Vec<&Attribute> {
        let mut parts: Vec<&Attribute> = self.attributes.iter().filter(|a| a.identity).collect();
        parts.sort_by_key(|part| part.name == "id");
        parts
    }
}

pub(super) fn object_type(attributes: &[Attribute]) -> Type {
    Type::Object(attributes.iter().map(|a| (a.name.to_owned(), a.wire_type())).collect())
}

/// Who gives an attribute its value.
#[derive(Clone, Debug, PartialEq)]
pub enum Mode {
    Required,
    /// Unmanaged when unset. It then shows the remote value, if that can be read and is not dynamic.
    Optional,
    Default(Value),
    Computed,
}

/// What a change to an argument does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Effect {
    #[default]
    Update,
    Replace,
    /// Only the state changes.
    Local,
}

/// Where the state's value comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Source {
    /// It is read back, so writes are checked and drift shows.
    #[default]
    Read,
    /// The state keeps what was configured.
    Unread,
    /// The remote system stores it but never shows it: after an import it is recorded, not sent.
    Unrevealed,
    /// It reaches the resource but never the plan or the state.
    WriteOnly,
}

/// How a nested block repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nesting {
    /// An object or null.
    Object,
    /// A list of at most one.
    Single,
    List,
    Set,
}

/// The body of a nested block.
#[derive(Clone)]
pub struct Block {
    pub nesting: Nesting,
    pub attributes: Vec<Attribute>,
}

/// An attribute or a nested block.
#[derive(Clone)]
pub struct Attribute {
    pub name: &'static str,
    pub description: &'static str,
    /// As declared. For a dynamic attribute, Terraform is not told.
    pub ty: Type,
    /// Whether Terraform passes any value on, and the engine checks it against `ty` and `fields`.
    pub dynamic: bool,
    /// If unset means empty rather than unmanaged: the value that the type's code then gets.
    pub unset: Option<Value>,
    pub mode: Mode,
    pub effect: Effect,
    pub source: Source,
    pub sensitive: bool,
    pub block: Option<Block>,
    /// The fields of an object, or of the objects in a collection.
    pub fields: Vec<Attribute>,
    /// Part of the resource's identity.
    pub identity: bool,
    /// Part of the natural key, by which the object is recognised under a new URL.
    pub key: bool,
    /// Whether it names the target that must not change between a plan and its apply.
    pub pins: bool,
    /// Whether it says how to destroy the object.
    pub on_destroy: bool,
    /// Whether it only comments on a destroy, and changes nothing of what that does.
    pub remark: bool,
    /// Whether the CLI is not told that it is sensitive. For a write-only attribute added after its
    /// type's first release: the CLI never shows its value anyway, and unless it refreshes, it
    /// would plan an update of every stored object to add the mark.
    pub unmarked: bool,
    /// What it refers to.
    pub target: Option<Target>,
    /// The kind of reference that can name this resource by this attribute's value.
    pub names: Option<Target>,
    /// Attributes whose change makes this one unknown, unless it is configured.
    pub follows: &'static [&'static str],
    pub conflicts: &'static [&'static str],
    pub requires: &'static [&'static str],
    pub range: Option<RangeInclusive<i64>>,
    /// Whether an empty value is allowed beside `range` or `one_of`, to clear the setting.
    pub clearable: bool,
    pub one_of: &'static [&'static str],
    pub check: fn(&Value) -> Result<(), String>,
    pub same: fn(&Value, &Value) -> bool,
    pub leaf: Leaf,
}

impl Attribute {
    /// The attribute that a field of type `F` declares.
    pub fn of<F: Field>(name: &'static str, description: &'static str) -> Self {
        Self {
            name,
            description,
            ty: F::Inner::ty(),
            dynamic: false,
            unset: None,
            mode: F::MODE,
            effect: Effect::default(),
            source: Source::default(),
            sensitive: F::Inner::SENSITIVE,
            block: None,
            fields: F::Inner::fields(),
            identity: false,
            key: false,
            pins: false,
            on_destroy: false,
            remark: false,
            unmarked: false,
            target: F::Inner::TARGET,
            names: None,
            follows: &[],
            conflicts: &[],
            requires: &[],
            range: None,
            clearable: false,
            one_of: &[],
            check: F::Inner::check,
            same: F::Inner::same,
            leaf: F::Inner::leaf(),
        }
    }

    /// The nested block that a field of type `N` declares.
    pub fn block<N: Nested>(name: &'static str, description: &'static str) -> Self {
        let block = Some(Block { nesting: N::NESTING, attributes: N::fields() });
        Self { block, mode: Mode::Optional, fields: Vec::new(), ..Self::of::<N>(name, description) }
    }

    /// For the derive's `dynamic`. Terraform can hide such a value only as a whole.
    pub fn make_dynamic(&mut self) {
        self.dynamic = true;
        self.sensitive = self.holds_secret();
    }

    /// For the derive's `unset_is_empty`. A field that is an `Option` is then `None`.
    pub fn make_unset_empty(&mut self) {
        let is_bare = std::mem::replace(&mut self.mode, Mode::Optional) == Mode::Required;
        self.unset = Some(if is_bare { Shape::of(self).empty() } else { Value::Null });
    }

    /// The type that Terraform is told.
    pub fn wire_type(&self) -> Type {
        if self.dynamic { Type::Dynamic } else { self.ty.clone() }
    }

    /// The attributes of its blocks or objects.
    pub fn inner(&self) -> &[Attribute] {
        self.block.as_ref().map_or(&self.fields, |block| &block.attributes)
    }

    /// The keys that its objects take inside a dynamic value, which has no computed parts.
    pub fn dynamic_keys(&self) -> Vec<&Attribute> {
        self.inner().iter().filter(|field| field.mode != Mode::Computed).collect()
    }

    /// Whether a configuration with this value for it asks for anything.
    pub fn is_managed(&self, configured: &Value) -> bool {
        !configured.is_null() || self.unset.is_some()
    }

    pub fn is_read(&self) -> bool {
        self.source == Source::Read
    }

    /// Whether the provider may give it a value that the configuration does not.
    pub fn is_computed(&self) -> bool {
        match self.mode {
            Mode::Required => false,
            Mode::Optional => self.is_read() && self.block.is_none(),
            Mode::Default(_) | Mode::Computed => true,
        }
    }

    /// Whether `have` is what `want` asks for, whatever the spelling. Empty is as good as null.
    pub fn accepts(&self, want: &Value, have: &Value) -> bool {
        if want.is_null() || have.is_null() {
            return want.is_empty() && have.is_empty();
        }
        want.is_known() && have.is_known() && (want == have || (self.same)(want, have))
    }

    /// The value when nothing is configured or known.
    pub fn blank(&self) -> Value {
        match (&self.mode, &self.block) {
            (Mode::Default(value), _) => value.clone(),
            (_, Some(block)) if block.nesting != Nesting::Object => Value::List(Vec::new()),
            _ => Value::Null,
        }
    }

    /// The value that clears it. Null if there is none.
    pub fn cleared(&self) -> Value {
        match self.ty {
            Type::String => Value::String(String::new()),
            Type::Number => Value::Int(0),
            Type::List(_) | Type::Set(_) => Value::List(Vec::new()),
            _ => Value::Null,
        }
    }

    /// `value` for a message, unless it may hold a secret.
    pub fn show(&self, value: &Value) -> String {
        if self.holds_secret() { "(sensitive)".to_owned() } else { value.to_string() }
    }

    fn holds_secret(&self) -> bool {
        self.sensitive || self.inner().iter().any(Self::holds_secret)
    }

    /// The description, followed by what the declaration says of values, default and changes.
    pub fn documentation(&self) -> String {
        let quoted = |names: &[&str]| -> String {
            names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
        };
        let mut notes = vec![self.description.to_owned()];
        if let Some(range) = &self.range {
            notes.push(match *range.end() {
                i64::MAX => format!("At least {}.", range.start()),
                end => format!("From {} to {end}.", range.start()),
            });
        }
        if !self.one_of.is_empty() {
            notes.push(format!("One of {}.", quoted(self.one_of)));
        }
        if self.clearable {
            let empty = if self.ty == Type::Number { "0" } else { "\"\"" };
            notes.push(format!("`{empty}` clears it."));
        }
        if let Mode::Default(value) = &self.mode {
            notes.push(format!("Defaults to `{value}`."));
        }
        if self.unset.is_some() {
            notes.push("Unset means empty.".to_owned());
        }
        if !self.requires.is_empty() {
            notes.push(format!("Needs {}.", quoted(self.requires)));
        }
        if !self.conflicts.is_empty() {
            notes.push(format!("Conflicts with {}.", quoted(self.conflicts)));
        }
        if self.effect == Effect::Replace {
            notes.push("Changing it replaces the resource.".to_owned());
        }
        notes.join(" ")
    }
}
