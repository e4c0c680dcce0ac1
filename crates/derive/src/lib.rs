//! Derives that turn a struct into a Terraform schema, so that each attribute is declared once.
//!
//! The struct's and each field's doc comment become the descriptions. Each field also gets a typed
//! key, such as `Self::MTU`, by which errors and plans name it.
//!
//! # Options on the struct
//!
//! | `#[tf(...)]` | Meaning |
//! |---|---|
//! | `name = "vlan"`, `alias = "..."` | Type names, without the provider's prefix |
//! | `subcategory = "..."` | Groups the reference pages |
//! | `version = 1` | Schema version |
//! | `reads = T` | Fills each field from the field of `T` with its name |
//! | `writes = T` | Puts each argument into the `Option` field of `T` with its name |
//! | `waits` | Adds `timeouts` |
//! | `resumable` | Adds `pending`, so that left-over work plans an update |
//! | `finds` | A create may use an existing object without `adopt_existing`, so every plan looks for one |
//! | `shared` | `delete` leaves the object while any resource has a part on it |
//! | `parts(a, b)` | These arguments stand for parts, which the type enters in the ledger itself |
//!
//! # Options on a field
//!
//! | `#[tf(...)]` | Meaning |
//! |---|---|
//! | `update`, `replace`, `local` | What a change does. A resource's arguments need one. Inside a block, `replace` narrows replacement to that field |
//! | `default = expr` | Value when unset |
//! | `required` | Required although the field is an `Option`, since an import cannot fill it |
//! | `from = expr` | Reads it as `expr`, in which `it` is the `reads` value |
//! | `unread` | Not read back. Implied by `local` |
//! | `unrevealed` | Stored remotely but never shown: recorded, not sent, after an import |
//! | `write_only` | Never in the plan or the state |
//! | `unsent` | Not in the `writes` request. Implied for references, blocks, `dynamic`, `local` and `write_only` |
//! | `sensitive` | Hidden in plans. Implied by `Secret` |
//! | `block` | A `Single`, `Vec` or `Set` of a model, written as nested blocks |
//! | `dynamic` | Terraform passes any value on, and the engine checks it against the field's type. See below |
//! | `unset_is_empty` | On or inside a `dynamic` attribute: unset means empty, not unmanaged |
//! | `identity` | Part of the identity |
//! | `key` | Part of the natural key |
//! | `pins` | Names the machine that must not change hands between a plan and its apply |
//! | `on_destroy` | Says how to destroy, so a replacement must not ignore a new value |
//! | `remark` | In an `on_destroy` block: changes nothing of what the destroy does |
//! | `unmarked` | For a secret `write_only` argument added to a released type, whose states lack its sensitive mark |
//! | `names = K` | A `Ref<K>` can name this resource by this value |
//! | `follows(a, b)` | Unknown when one of those changes, unless configured |
//! | `range = 1..=9`, `one_of = ["a"]` | Allowed values. `clearable` also allows the empty one |
//! | `conflicts(a)`, `requires(a)` | Rules between arguments |
//!
//! # Dynamic attributes
//!
//! Terraform silently drops an unknown key of an object that has a type. With `dynamic` it is an
//! error. The field's type may nest models, `BTreeMap<String, _>`, `Vec` and `Set` to any depth.
//!
//! - The options for values work on every field inside, as do `unread` and `replace`.
//! - An unset `Option` is unmanaged, and stays out of the state. Inside an `unread` field, unsetting
//!   a key is a change.
//! - A default inside applies to an imported object too. Use an `Option` where it must not.
//! - `from` gives the attribute as the same Rust type, and the engine compares it key by key.
//! - A model with a `dynamic` or `unset_is_empty` field can only be used in a `dynamic` field.

mod expand;
mod parse;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Declares a resource.
#[proc_macro_derive(Resource, attributes(tf))]
pub fn resource(input: TokenStream) -> TokenStream {
    derive(&parse_macro_input!(input), true).into()
}

/// Declares anything else: a nested block or object, data source, ephemeral resource, action,
/// function or provider.
#[proc_macro_derive(Model, attributes(tf))]
pub fn model(input: TokenStream) -> TokenStream {
    derive(&parse_macro_input!(input), false).into()
}

fn derive(input: &DeriveInput, is_resource: bool) -> proc_macro2::TokenStream {
    parse::model(input, is_resource)
        .map_or_else(syn::Error::into_compile_error, |model| expand::model(&model))
}
