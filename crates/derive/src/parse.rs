//! Reads a struct and its `#[tf(...)]` options, and refuses declarations that make no sense.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Ident, Lit, Meta, Result, Type};

pub struct Model {
    pub ident: Ident,
    pub is_resource: bool,
    pub description: String,
    pub reads: Option<Type>,
    pub writes: Option<Type>,
    /// Statements that fill in `schema`.
    pub settings: Vec<TokenStream>,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub ident: Ident,
    pub name: String,
    pub ty: Type,
    pub description: String,
    pub from: Option<Expr>,
    /// The name of every option given.
    options: Vec<String>,
    /// The attributes that its options name.
    mentions: Vec<Ident>,
    /// Statements that fill in `attribute`.
    pub settings: Vec<TokenStream>,
}

impl Field {
    pub fn has(&self, options: &[&str]) -> bool {
        self.options.iter().any(|given| options.contains(&given.as_str()))
    }

    fn mentions_type(&self, name: &str) -> bool {
        let ty = self.ty.to_token_stream().to_string();
        ty.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
    }

    pub fn is_read(&self) -> bool {
        !self.has(&["unread", "unrevealed", "write_only", "local"])
    }

    pub fn is_sent(&self) -> bool {
        !self.has(&["unsent", "block", "dynamic", "local", "write_only"])
            && !self.mentions_type("Computed")
            && !self.mentions_type("Ref")
    }
}

pub fn model(input: &DeriveInput, is_resource: bool) -> Result<Model> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "only a struct can declare a schema"));
    };
    let mut model = Model {
        ident: input.ident.clone(),
        is_resource,
        description: doc_lines(&input.attrs).join("\n"),
        reads: None,
        writes: None,
        settings: Vec::new(),
        fields: data.fields.iter().map(field).collect::<Result<_>>()?,
    };
    options(&input.attrs, |option, meta| {
        match option.to_string().as_str() {
            "reads" => model.reads = Some(meta.value()?.parse()?),
            "writes" => model.writes = Some(meta.value()?.parse()?),
            "parts" => {
                let mut names = Vec::new();
                meta.parse_nested_meta(|part| {
                    let part = part.path.require_ident()?;
                    if !model.fields.iter().any(|field| *part == field.name) {
                        return Err(Error::new_spanned(part, "no such attribute"));
                    }
                    names.push(part.to_string());
                    Ok(())
                })?;
                model.settings.push(quote!(schema.parts = &[#(#names),*];));
            }
            "waits" | "resumable" | "finds" | "shared" => {
                model.settings.push(quote!(schema.#option = true;))
            }
            "name" | "subcategory" | "version" | "alias" => {
                let value: Lit = meta.value()?.parse()?;
                model.settings.push(quote!(schema.#option = ::core::convert::From::from(#value);));
            }
            _ => return Err(meta.error("unknown option")),
        }
        Ok(())
    })?;
    model.fields.iter().try_for_each(|field| check(&model, field))?;
    if is_resource && !model.fields.iter().any(|field| field.has(&["identity"])) {
        return Err(Error::new_spanned(&input.ident, "a resource needs an `identity` field"));
    }
    Ok(model)
}

fn check(model: &Model, field: &Field) -> Result<()> {
    let refuse = |reason: &str| Err(Error::new_spanned(&field.ident, reason));
    if field.description.is_empty() {
        return refuse("an attribute needs a doc comment, which becomes its description");
    }
    let effects = ["update", "replace", "local"].iter().filter(|name| field.has(&[name])).count();
    let is_argument = !field.mentions_type("Computed") && !field.has(&["write_only"]);
    if !is_argument && (effects > 0 || field.has(&["default"])) {
        return refuse("a computed or write-only attribute takes no default and no effect");
    }
    if effects > 1 || (model.is_resource && is_argument && effects == 0) {
        return refuse("an argument needs exactly one of `update`, `replace` and `local`");
    }
    if field.has(&["dynamic"]) && (!is_argument || field.has(&["block"])) {
        return refuse("a block, or a computed or write-only attribute, cannot be `dynamic`");
    }
    if field.has(&["unset_is_empty"]) && (!is_argument || field.has(&["default", "required"])) {
        return refuse("`unset_is_empty` is for an optional argument without a default");
    }
    if field.has(&["unset_is_empty"]) && model.is_resource && !field.has(&["dynamic"]) {
        return refuse("`unset_is_empty` works only on or inside a `dynamic` attribute");
    }
    let exists = |name: &Ident| {
        name == "pending" || model.fields.iter().any(|other| name.unraw() == other.name)
    };
    match field.mentions.iter().find(|name| !exists(name)) {
        Some(name) => Err(Error::new_spanned(name, "no such attribute")),
        None => Ok(()),
    }
}

fn field(input: &syn::Field) -> Result<Field> {
    let ident = input.ident.clone().ok_or_else(|| Error::new_spanned(input, "needs a name"))?;
    let mut field = Field {
        name: ident.unraw().to_string(),
        ident,
        ty: input.ty.clone(),
        description: doc_lines(&input.attrs).join(" "),
        from: None,
        options: Vec::new(),
        mentions: Vec::new(),
        settings: Vec::new(),
    };
    options(&input.attrs, |option, meta| {
        field.options.push(option.to_string());
        let setting = setting(&mut field, option, meta)?;
        field.settings.push(setting);
        Ok(())
    })?;
    Ok(field)
}

fn setting(field: &mut Field, option: &Ident, meta: &ParseNestedMeta) -> Result<TokenStream> {
    let value = || -> Result<Expr> { meta.value()?.parse() };
    Ok(match option.to_string().as_str() {
        "block" | "unsent" | "update" => quote!(),
        "replace" => quote!(attribute.effect = Effect::Replace;),
        "local" => quote!(attribute.effect = Effect::Local; attribute.source = Source::Unread;),
        "unread" => quote!(attribute.source = Source::Unread;),
        "unrevealed" => quote!(attribute.source = Source::Unrevealed;),
        "write_only" => quote!(attribute.source = Source::WriteOnly;),
        "dynamic" => quote!(attribute.make_dynamic();),
        "unset_is_empty" => quote!(attribute.make_unset_empty();),
        "required" => quote!(attribute.mode = Mode::Required;),
        "sensitive" | "identity" | "key" | "clearable" | "pins" | "on_destroy" | "remark"
        | "unmarked" => {
            quote!(attribute.#option = true;)
        }
        "from" => {
            field.from = Some(value()?);
            quote!()
        }
        "default" => {
            let value = value()?;
            quote!(attribute.mode = Mode::Default(::plugin::ToValue::to_value(&#value));)
        }
        "range" => {
            let value = value()?;
            quote!(attribute.range = Some(#value);)
        }
        "one_of" => {
            let value = value()?;
            quote!(attribute.one_of = &#value;)
        }
        "names" => {
            let kind: Type = meta.value()?.parse()?;
            quote!(attribute.names = Some(::plugin::model::Target::of::<#kind>());)
        }
        "follows" | "conflicts" | "requires" => {
            let mut names = Vec::new();
            meta.parse_nested_meta(|other| {
                let other = other.path.require_ident()?;
                names.push(other.unraw().to_string());
                field.mentions.push(other.clone());
                Ok(())
            })?;
            quote!(attribute.#option = &[#(#names),*];)
        }
        _ => return Err(meta.error("unknown option")),
    })
}

fn options(
    attributes: &[Attribute],
    mut each: impl FnMut(&Ident, &ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("tf"))
        .try_for_each(|tf| tf.parse_nested_meta(|meta| each(meta.path.require_ident()?, &meta)))
}

fn doc_lines(attributes: &[Attribute]) -> Vec<String> {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    };
    let lines = attributes.iter().filter_map(line);
    lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn refuses_declarations_that_make_no_sense() {
        for (field, reason) in [
            ("#[tf(update)] a: i64", "needs a doc comment"),
            ("/** A. */ a: i64", "exactly one of"),
            ("/** A. */ #[tf(update, replace)] a: i64", "exactly one of"),
            ("/** A. */ #[tf(update)] a: Computed<i64>", "takes no default"),
            ("/** A. */ #[tf(write_only, replace)] a: Option<Secret>", "takes no default"),
            ("/** A. */ #[tf(update, conflicts(b))] a: i64", "no such attribute"),
            ("/** A. */ #[tf(update, colour)] a: i64", "unknown option"),
            ("/** A. */ #[tf(update, dynamic, block)] a: Vec<B>", "cannot be `dynamic`"),
            ("/** A. */ #[tf(write_only, dynamic)] a: Option<B>", "cannot be `dynamic`"),
            ("/** A. */ #[tf(update, unset_is_empty, default = 1)] a: i64", "without a default"),
            ("/** A. */ #[tf(update, unset_is_empty)] a: Vec<B>", "only on or inside"),
            ("/** A. */ #[tf(update)] a: i64", "needs an `identity`"),
        ] {
            let input = syn::parse_str(&format!("struct S {{ {field} }}")).unwrap();
            let error = super::model(&input, true).err().unwrap().to_string();
            assert!(error.contains(reason), "{field}: {error}");
        }
    }
}
