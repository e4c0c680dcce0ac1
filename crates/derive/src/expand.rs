//! Writes the trait implementations for a parsed model.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use crate::parse::{Field, Model};

pub fn model(model: &Model) -> TokenStream {
    let parts = [
        schema(model),
        keys(model),
        value(model),
        nesting_checks(model),
        observe(model),
        writes(model),
    ];
    quote! {
        const _: () = {
            use ::plugin::model::{self as tf, Attr as _, Field as _};
            use ::plugin::schema::{Attribute, Effect, Mode, Schema, Source};
            #(#parts)*
        };
    }
}

fn attribute(field: &Field) -> TokenStream {
    let Field { name, ty, description, settings, .. } = field;
    let is_block = field.has(&["block"]);
    let make = if is_block { quote!(block) } else { quote!(of) };
    quote! {{
        let mut attribute = Attribute::#make::<#ty>(#name, #description);
        #(#settings)*
        attribute
    }}
}

fn schema(model: &Model) -> TokenStream {
    let Model { ident, description, settings, fields, .. } = model;
    let attributes = fields.iter().map(attribute);
    let decoded = fields.iter().map(|field @ Field { ident, name, .. }| {
        if field.has(&["dynamic"]) {
            let key = key_name(field);
            quote!(#ident: tf::dynamic_field(object, Self::#key)?)
        } else {
            quote!(#ident: tf::field(object, #name)?)
        }
    });
    quote! {
        impl tf::Model for #ident {
            fn schema() -> Schema {
                let attributes = vec![#(#attributes),*];
                let mut schema = Schema { description: #description, attributes, ..Schema::default() };
                #(#settings)*
                schema
            }

            fn decode(object: &::plugin::Object) -> ::plugin::Result<Self> {
                Ok(Self { #(#decoded),* })
            }
        }
    }
}

fn key_name(field: &Field) -> syn::Ident {
    format_ident!("{}", field.name.to_uppercase())
}

/// One of the constants of `Attr`, for the field's type.
fn constant_of(Field { ty, .. }: &Field, name: &str) -> TokenStream {
    let name = format_ident!("{name}");
    quote!(<<#ty as tf::Field>::Inner as tf::Attr>::#name)
}

/// Refuses, at compile time, a field whose type cannot work with or without `dynamic`.
fn nesting_checks(Model { fields, .. }: &Model) -> TokenStream {
    let check = |field: &Field| {
        let (constant, reason) = if field.has(&["dynamic"]) {
            ("HAS_WRITE_ONLY", "a `dynamic` attribute would store the write-only field inside it")
        } else {
            (
                "NEEDS_DYNAMIC",
                "this type has `dynamic` or `unset_is_empty` fields: mark it `dynamic`",
            )
        };
        let is_refused = constant_of(field, constant);
        quote_spanned!(field.ident.span()=> const _: () = assert!(!#is_refused, #reason);)
    };
    fields.iter().map(check).collect()
}

fn keys(Model { ident, fields, .. }: &Model) -> TokenStream {
    let keys = fields.iter().map(|field @ Field { name, ty, description, .. }| {
        let constant = key_name(field);
        let key = if field.has(&["dynamic"]) {
            let attribute = attribute(field);
            quote!(tf::Key::dynamic(#name, || #attribute))
        } else {
            quote!(tf::Key::new(#name))
        };
        quote! {
            #[doc = #description]
            pub const #constant: tf::Key<Self, <#ty as tf::Field>::Inner> = #key;
        }
    });
    quote! {
        #[allow(dead_code, private_interfaces)]
        impl #ident { #(#keys)* }
    }
}

/// Lets the model be the value of an attribute, an element of a block or a function's result.
fn value(Model { ident, fields, is_resource, .. }: &Model) -> TokenStream {
    let pairs = fields.iter().map(|Field { ident, name, .. }| pair(name, &quote!(self.#ident)));
    let object = object(pairs);
    let attr = (!is_resource).then(|| {
        let needs_dynamic = fields.iter().any(|field| field.has(&["dynamic", "unset_is_empty"]));
        let is_write_only = fields.iter().any(|field| field.has(&["write_only"]));
        let holds_write_only = fields.iter().map(|field| constant_of(field, "HAS_WRITE_ONLY"));
        quote! {
            impl tf::Attr for #ident {
                type Plain = ::plugin::Value;
                const NEEDS_DYNAMIC: bool = #needs_dynamic;
                const HAS_WRITE_ONLY: bool = #is_write_only #(|| #holds_write_only)*;

                fn ty() -> ::plugin::Type {
                    <Self as tf::Model>::schema().ty()
                }

                fn decode(value: &::plugin::Value) -> ::core::result::Result<Self, String> {
                    let object = value.object().ok_or("Expected an object.")?;
                    <Self as tf::Model>::decode(object).map_err(|error| error.to_string())
                }

                fn plain(&self) -> ::plugin::Value {
                    ::plugin::ToValue::to_value(self)
                }

                fn fields() -> Vec<Attribute> {
                    <Self as tf::Model>::schema().attributes
                }
            }
        }
    });
    quote! {
        impl ::plugin::ToValue for #ident {
            fn to_value(&self) -> ::plugin::Value {
                ::plugin::Value::Map(#object)
            }
        }
        #attr
    }
}

fn pair(name: &str, value: &TokenStream) -> TokenStream {
    quote!(object.set(#name, ::plugin::ToValue::to_value(&(#value)));)
}

fn object(pairs: impl Iterator<Item = TokenStream>) -> TokenStream {
    quote! {{
        let mut object = ::plugin::Object::default();
        #(#pairs)*
        object
    }}
}

fn observe(Model { ident, reads, fields, .. }: &Model) -> TokenStream {
    let Some(remote) = reads else { return quote!() };
    let read = fields.iter().filter(|field| field.is_read());
    let object = object(read.map(|Field { ident, name, from, .. }| {
        pair(name, &from.as_ref().map_or_else(|| quote!(it.#ident), |from| quote!(#from)))
    }));
    quote! {
        impl tf::Observe for #ident {
            type Remote = #remote;

            fn observe(it: &#remote) -> ::plugin::Object #object
        }
    }
}

fn writes(Model { ident, writes, fields, .. }: &Model) -> TokenStream {
    let Some(params) = writes else { return quote!() };
    let sent = fields.iter().filter(|field| field.is_sent()).map(|Field { ident, name, .. }| {
        quote!(params.#ident = tf::Field::inner(&self.#ident).filter(|_| send(#name)).map(tf::Attr::plain);)
    });
    quote! {
        impl tf::Writes for #ident {
            type Params = #params;

            fn params_where(&self, send: &dyn Fn(&str) -> bool) -> #params {
                let mut params = <#params>::default();
                #(#sent)*
                params
            }
        }
    }
}
