//! Notices that an unchanged name has passed from a resource's target to another object.

use super::Resource;
use crate::{Backend, Context, Diagnostic, Object, Result, Value};

/// How far to trust the names that the last read stored for a target.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    /// Only a name that the target has lost is looked up, so most plans ask nothing.
    AsRead,
    /// This very apply may have given the name away.
    Outdated,
}

impl<B: Backend> Resource<'_, B> {
    /// The attribute whose configured name now leads away from its target, and the refusal for it.
    /// A name that leads nowhere is that of a renamed target, and stays with it.
    pub(super) async fn moved_name(
        &self,
        cx: &Context<B>,
        before: &Object,
        config: &Object,
        names: Names,
    ) -> Result<Option<(&'static str, Diagnostic)>> {
        for attribute in self.schema.attributes.iter().filter(|a| a.pins) {
            let (name, old) = (attribute.name, before.get(attribute.name));
            let new = config.get(name);
            let (Some(kind), Value::ResolvedRef(resolved), Some(spelling)) =
                (attribute.target, old, new.text())
            else {
                continue;
            };
            let is_spelled = |other: &String| (kind.fold)(other) == (kind.fold)(&spelling);
            let is_current = is_spelled(&resolved.id)
                || names == Names::AsRead && resolved.aliases.iter().any(is_spelled);
            if is_current || !attribute.accepts(new, old) {
                continue;
            }
            let found = cx.resolve(kind.noun, &spelling, config).await;
            let found = found.map_err(|error| error.at_first_of([name]))?;
            let Some(other) = found.filter(|id| *id != resolved.id) else { continue };
            let (noun, own) = (kind.noun, &resolved.id);
            let advice = match names {
                Names::Outdated => "Plan again.".to_owned(),
                Names::AsRead => format!(
                    "To stay there, set `{name}` to {own:?}. To destroy it there and make it anew, \
                     set {other:?}. To leave it there unmanaged, use `terraform state rm`."
                ),
            };
            let detail = format!(
                "{spelling:?} now names {noun} {other}, but this resource is on {own}. Nothing was \
                 changed. {advice}"
            );
            let summary = format!("The name has passed to another {noun}");
            return Ok(Some((name, Diagnostic::error(summary, detail).on(name))));
        }
        Ok(None)
    }
}
