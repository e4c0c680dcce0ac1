//! Decides what differs in meaning between what is wanted and what there is.

use super::builtin::PENDING;
use super::dynamic;
use crate::diagnostic::Step;
use crate::resource::Edit;
use crate::schema::{Attribute, Block, Effect, Mode, Nesting, Schema, Source};
use crate::{Object, Value};

/// Which of the arguments inside a block or a dynamic value a comparison looks at.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those in the state, to compare with an earlier configuration.
    Stored,
    /// Those that are read back, to compare with what the remote system holds.
    Read,
    /// Those whose change needs a new object.
    Replacing,
}

impl Scope {
    pub fn covers(self, attribute: &Attribute) -> bool {
        let is_argument = attribute.mode != Mode::Computed;
        match self {
            Self::Stored => is_argument && attribute.source != Source::WriteOnly,
            Self::Read => is_argument && attribute.is_read(),
            Self::Replacing => attribute.effect == Effect::Replace,
        }
    }
}

/// Whether `have` is all that `want` asks for. What is unset asks for nothing.
pub fn fits(attribute: &Attribute, want: &Value, have: &Value, scope: Scope) -> bool {
    if attribute.dynamic {
        return dynamic::mismatches(attribute, want, have, scope).is_empty();
    }
    let Some(block) = &attribute.block else {
        return want.is_null() || attribute.accepts(want, have);
    };
    if *want == Value::Unknown {
        return false;
    }
    let (wanted, held) = (objects(want), objects(have));
    let at_most_one = matches!(block.nesting, Nesting::Object | Nesting::Single);
    let blank = Object::default();
    (at_most_one || wanted.len() == held.len())
        && wanted.iter().zip(pair(block, want, have, scope)).all(|(want, have)| {
            have.or(at_most_one.then_some(&blank))
                .is_some_and(|have| all_fit(&block.attributes, want, have, scope))
        })
}

pub fn all_fit(attributes: &[Attribute], want: &Object, have: &Object, scope: Scope) -> bool {
    let mut compared = attributes.iter().filter(|attribute| scope.covers(attribute));
    compared.all(|a| fits(a, want.get(a.name), have.get(a.name), scope))
}

/// The path to the first argument that does not [fit](fits), as deep as the blocks can be paired.
pub fn first_misfit(attribute: &Attribute, want: &Value, have: &Value, scope: Scope) -> Vec<Step> {
    let block = attribute.block.as_ref();
    let block = block.filter(|it| matches!(it.nesting, Nesting::Single | Nesting::List));
    let inside = block.and_then(|block| {
        let mut pairs = objects(want).into_iter().zip(objects(have)).enumerate();
        pairs.find_map(|(index, (want, have))| {
            let mut compared = block.attributes.iter().filter(|it| scope.covers(it));
            let misfit =
                compared.find(|it| !fits(it, want.get(it.name), have.get(it.name), scope))?;
            let rest = first_misfit(misfit, want.get(misfit.name), have.get(misfit.name), scope);
            Some([Step::Index(index)].into_iter().chain(rest))
        })
    });
    [Step::Attribute(attribute.name)].into_iter().chain(inside.into_iter().flatten()).collect()
}

fn objects(blocks: &Value) -> Vec<&Object> {
    blocks.items().iter().filter_map(Value::object).collect()
}

/// The counterpart in `have` of each block in `want`: by position, or in a set by content.
pub fn pair<'a>(
    block: &Block,
    want: &Value,
    have: &'a Value,
    scope: Scope,
) -> Vec<Option<&'a Object>> {
    let (wanted, mut free) = (objects(want), objects(have));
    if block.nesting != Nesting::Set {
        return (0..wanted.len()).map(|index| free.get(index).copied()).collect();
    }
    let mut pairs = vec![None; wanted.len()];
    // The block that says most picks first, or a vaguer one might take its only match.
    let mut order: Vec<_> = wanted.into_iter().zip(&mut pairs).collect();
    order.sort_by_key(|(want, _)| want.0.values().filter(|value| value.is_null()).count());
    for (want, pair) in order {
        let found = free.iter().position(|have| all_fit(&block.attributes, want, have, scope));
        *pair = found.map(|position| free.remove(position));
    }
    pairs
}

/// Whether this change of `attribute` needs a new object.
pub fn replaces(attribute: &Attribute, want: &Value, have: &Value) -> bool {
    let scope = if attribute.effect == Effect::Replace { Scope::Stored } else { Scope::Replacing };
    can_replace(attribute) && !fits(attribute, want, have, scope)
}

/// Whether a change of the attribute, or of something in it, can need a new object.
pub fn can_replace(attribute: &Attribute) -> bool {
    attribute.effect == Effect::Replace || attribute.inner().iter().any(can_replace)
}

/// How `want` differs from `prior`.
pub struct Difference<'a> {
    pub edit: Edit,
    /// Arguments that the remote system cannot reveal, met for the first time since an import.
    /// The state records them, and nothing is sent or replaced on their account.
    pub recorded: Vec<&'a Attribute>,
}

pub fn difference<'a>(
    schema: &'a Schema,
    prior: &Object,
    want: &Object,
    imported: bool,
) -> Difference<'a> {
    let is_unrecorded = |a: &Attribute| {
        let hidden = a.source == Source::Unrevealed || (!a.is_read() && can_replace(a));
        imported && hidden && (prior.get(a.name).is_null() || *prior.get(a.name) == a.blank())
    };
    let (recorded, changed): (Vec<_>, Vec<_>) = (schema.attributes.iter())
        .filter(|a| Scope::Stored.covers(a) && a.effect != Effect::Local)
        .filter(|a| !fits(a, want.get(a.name), prior.get(a.name), Scope::Stored))
        .partition(|a| is_unrecorded(a));
    let changed = changed.iter().map(|attribute| attribute.name).collect();
    let is_resumed = !prior.get(PENDING).is_null();
    let names = recorded.iter().map(|attribute| attribute.name).collect();
    Difference { edit: Edit { changed, recorded: names, is_resumed, ..Edit::default() }, recorded }
}
