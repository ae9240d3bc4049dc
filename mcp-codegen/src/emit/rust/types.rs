//! Structs, enums and aliases.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::module::{Module, doc, ident};
use crate::{
    compile::{
        model::{Entity, Error, Field, Kind, Role, Type},
        names,
    },
    emit::contract,
};

pub const SERDE: [&str; 2] = ["Serialize", "Deserialize"];
const FIELDS: [&str; 2] = ["SerializeFields", "DeserializeFields"];

/// Where a type is written.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The item that holds it, whose name leads that of an inline type.
    pub owner: &'a str,
    /// Whether an inline type can do without that, having a module to itself.
    pub is_alone: bool,
    /// Whether it is ever read from JSON.
    pub is_read: bool,
    /// The cycle that holds it by value, and whose names so need a `Box`.
    pub cycle: Option<usize>,
    /// Whether the item is only a stop between the wire and one of the product's types. Its fields then have
    /// generated types. Anywhere else, a field has the product's type if the spec names one.
    pub is_twin: bool,
}

impl<'a> Site<'a> {
    /// That of an item which is only written, and shares its module.
    pub fn of(owner: &'a str) -> Self {
        Self { owner, is_alone: false, is_read: false, cycle: None, is_twin: false }
    }

    /// That of an item which is read, and has a module to itself.
    pub fn of_input(owner: &'a str) -> Self {
        Self { is_alone: true, is_read: true, ..Self::of(owner) }
    }
}

impl Module<'_> {
    /// `is_taken` says whether any input holds it.
    pub fn named_type(&mut self, name: &str, ty: &Type, is_taken: bool) {
        let reach = self.server.graph[name];
        let name = names::declared(name);
        // A product's struct that has more fields than the spec shows can be written, but never read.
        let is_read = !reach.holds.entity && (is_taken || !reach.holds.own);
        let site = Site { is_read, cycle: reach.cycle, ..Site::of(&name) };
        if ty.needs_item() {
            return self.item(ty, about(ty), site);
        }
        self.define(&name, |this, ident| {
            let (doc, inner) = (doc(about(ty)), this.bare(ty, "", Site { cycle: None, ..site }));
            // An alias cannot name itself.
            if reach.cycle.is_some() && ty.kind.reference().is_none() {
                let (usual, derives) = (this.usual_derives([ty].into_iter()), this.derives(SERDE, site));
                return quote!(#doc #[derive(#usual, #derives)] pub struct #ident(pub #inner););
            }
            quote!(#doc pub type #ident = #inner;)
        });
    }

    pub fn entity(&mut self, name: &str, entity: &Entity) {
        let (about, owner) = (entity.description.as_ref().map(|text| text.as_str()), names::declared(name));
        let Some(fields) = &entity.fields else {
            let (doc, serialize) = (doc(about), self.import("Serialize"));
            return self.define(&owner, |_, ident| quote!(#doc #[derive(#serialize)] pub enum #ident {}));
        };
        let site = Site { cycle: self.server.graph[name].cycle, is_twin: entity.rust.is_some(), ..Site::of(&owner) };
        self.structure(fields, None, about, site);
    }

    pub fn errors(&mut self, name: &str, about: &str, errors: &[&Error]) {
        if errors.is_empty() {
            return;
        }
        let codes: Vec<_> = errors.iter().map(|error| error.code.as_str()).collect();
        let (rename_all, variants) = variant_heads(&codes);
        self.define(name, |this, ident| {
            let variants = errors.iter().zip(variants).map(|(error, (head, name))| {
                let doc = doc(Some(&format!("{}\n\nHint: {}", error.message, contract::hint(error))));
                let site = Site::of(&name);
                let fields: Vec<_> = error.fields.iter().map(|field| this.field(field, quote!(), site)).collect();
                if fields.is_empty() { quote!(#doc #head) } else { quote!(#doc #head { #(#fields),* }) }
            });
            let variants: Vec<_> = variants.collect();
            let (doc, serialize, rename_all) = (doc(Some(about)), this.import("Serialize"), rename_all.into_iter());
            let usual = this.usual_derives(errors.iter().flat_map(|error| &error.fields).map(|field| &field.ty));
            quote! {
                #doc
                #[derive(#usual, #serialize)]
                #[serde(tag = "code", content = "fields" #(, #rename_all)*)]
                pub enum #ident { #(#variants),* }
            }
        });
        let (name, from, error) = (ident(name), self.import("From"), self.import("Error"));
        self.push(quote! {
            impl #from<#name> for #error {
                fn from(error: #name) -> Self {
                    mcp_runtime::declare::error(error)
                }
            }
        });
    }

    /// Defines `site.owner` as a struct.
    pub fn structure(&mut self, fields: &[Field], rest: Option<&Type>, about: Option<&str>, site: Site<'_>) {
        self.define(site.owner, |this, name| {
            let fields = fields.iter().filter(|field| field.role != Role::Runtime);
            let mut members: Vec<_> = fields.clone().map(|field| this.field(field, quote!(pub), site)).collect();
            if let Some(rest) = rest {
                let other = names::unique("other", |name| fields.clone().all(|field| field.rust_name != name));
                let (other, map) = (ident(&other), this.map(rest, "", site));
                members.push(quote!(#[serde(flatten)] pub #other: #map));
            }
            // The runtime's derives compile much faster than serde's, and know fewer options.
            let held = || fields.clone().map(|field| &field.ty).chain(rest);
            let is_plain = rest.is_none()
                && !fields.clone().any(|field| this.tells_null_from_absent(field, site))
                && (site.is_twin || !held().any(|ty| this.server.holds(ty).own));
            let derives = if is_plain { this.derives(FIELDS, site) } else { this.derives(SERDE, site) };
            let (doc, usual) = (doc(about), this.usual_derives(held()));
            quote!(#doc #[derive(#usual, #derives)] pub struct #name { #(#members),* })
        });
    }

    pub fn field(&mut self, field: &Field, visibility: TokenStream, site: Site<'_>) -> TokenStream {
        let (wire, kind) = (field.name.as_str(), &self.server.underlying(&field.ty).kind);
        let mut ty = self.ty(&field.ty, &names::pascal(field.rust_name.trim_start_matches("r#")), site);
        let mut options =
            Vec::from_iter((field.rust_name.trim_start_matches("r#") != wire).then(|| quote!(rename = #wire)));
        let mut absent = matches!(kind, Kind::Secret).then(|| "mcp_runtime::declare::withheld".to_owned());
        let own = if site.is_twin { None } else { self.own(&field.ty) };
        let is_twofold = self.tells_null_from_absent(field, site);
        if let Some(own) = own {
            options.push(self.via(&ty, field.optional, is_twofold));
            ty = own;
        } else if is_twofold {
            options.push(quote!(default, deserialize_with = "mcp_runtime::declare::present"));
        }
        if field.optional {
            let option = self.import("Option");
            ty = quote!(#option<#ty>);
            absent.get_or_insert(format!("{option}::is_none").replace(' ', ""));
        }
        options.extend(absent.map(|absent| quote!(skip_serializing_if = #absent)));
        let options = (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]));
        let (doc, name) = (doc(about(&field.ty)), ident(&field.rust_name));
        quote!(#doc #options #visibility #name: #ty)
    }

    fn tells_null_from_absent(&self, field: &Field, site: Site<'_>) -> bool {
        let takes_null = matches!(self.server.underlying(&field.ty).kind, Kind::Json | Kind::AnyOf(_));
        site.is_read && field.optional && (field.ty.nullable || takes_null)
    }

    /// `hint` names an inline type.
    pub fn ty(&mut self, ty: &Type, hint: &str, site: Site<'_>) -> TokenStream {
        let bare = self.bare(ty, hint, site);
        if !ty.nullable {
            return bare;
        }
        let option = self.import("Option");
        quote!(#option<#bare>)
    }

    fn bare(&mut self, ty: &Type, hint: &str, site: Site<'_>) -> TokenStream {
        match &ty.kind {
            Kind::String | Kind::Opaque => self.import("String"),
            Kind::Integer => quote!(i64),
            Kind::Number => quote!(f64),
            Kind::Boolean => quote!(bool),
            Kind::Json => self.import("Json"),
            Kind::Time => self.import("Time"),
            Kind::Date => self.import("Date"),
            Kind::Money(_) => self.import("Money"),
            Kind::Bytes { .. } => self.import("Bytes"),
            Kind::Secret => self.import("Secret"),
            Kind::Path => self.import("RootedPath"),
            Kind::Version => self.import("Version"),
            Kind::Untrusted { cut, .. } => {
                let (untrusted, cut) = (self.import("Untrusted"), cut.map(Literal::u32_unsuffixed).into_iter());
                quote!(#untrusted #(<#cut>)*)
            }
            Kind::Handle(entity) => self.of_entity("Handle", entity),
            Kind::Named(name) | Kind::Entity(name) => self.reference(ty, name, site),
            Kind::Array(item) => {
                let (vec, item) =
                    (self.import("Vec"), self.ty(item, &format!("{hint}Item"), Site { cycle: None, ..site }));
                quote!(#vec<#item>)
            }
            Kind::Object { rest: Some(value), .. } if !ty.needs_item() => self.map(value, hint, site),
            Kind::Enum(_) | Kind::Object { .. } | Kind::AnyOf(_) => {
                let long = format!("{}{hint}", site.owner.trim_end_matches('_'));
                let name = if site.is_alone { self.claim(&[hint, &long]) } else { self.claim(&[&long]) };
                self.item(ty, None, Site { owner: &name, is_alone: false, ..site });
                let name = ident(&name);
                quote!(#name)
            }
        }
    }

    pub fn of_entity(&mut self, wrapper: &str, entity: &str) -> TokenStream {
        let (wrapper, entity) = (self.import(wrapper), self.declared(entity));
        quote!(#wrapper<#entity>)
    }

    fn reference(&mut self, ty: &Type, name: &str, site: Site<'_>) -> TokenStream {
        let plain = match ty.kind {
            Kind::Entity(_) => self.of_entity("Presented", name),
            _ => quote::ToTokens::into_token_stream(self.declared(name)),
        };
        let underlying = self.server.underlying(ty);
        let is_held_by_value = underlying.needs_item() || matches!(underlying.kind, Kind::Entity(_));
        if site.cycle.is_none() || site.cycle != self.server.graph[name].cycle || !is_held_by_value {
            return plain;
        }
        let boxed = self.import("Box");
        quote!(#boxed<#plain>)
    }

    fn map(&mut self, value: &Type, hint: &str, site: Site<'_>) -> TokenStream {
        let value = self.ty(value, &format!("{hint}Value"), Site { cycle: None, ..site });
        let (map, string) = (self.import("BTreeMap"), self.import("String"));
        quote!(#map<#string, #value>)
    }

    /// Defines `site.owner` as a type that needs an item.
    fn item(&mut self, ty: &Type, about: Option<&str>, site: Site<'_>) {
        let site = Site { is_twin: ty.rust.is_some(), ..site };
        match &ty.kind {
            Kind::Object { fields, rest } => self.structure(fields, rest.as_deref(), about, site),
            Kind::AnyOf(branches) => match &ty.tag {
                Some(tag) => self.tagged_union(branches, tag, about, site),
                None => self.union(branches, about, site),
            },
            Kind::Enum(values) => self.define(site.owner, |this, name| {
                let (rename_all, variants) = variant_heads(&values.iter().map(String::as_str).collect::<Vec<_>>());
                let (rename_all, variants) = (rename_all.into_iter(), variants.into_iter().map(|(head, _)| head));
                let (doc, derives) = (doc(about), this.derives(SERDE, site));
                quote! {
                    #doc
                    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, #derives)]
                    #(#[serde(#rename_all)])*
                    pub enum #name { #(#variants),* }
                }
            }),
            _ => {}
        }
        self.conversions(ty, site);
    }

    pub fn derives(&mut self, [serialize, deserialize]: [&str; 2], site: Site<'_>) -> TokenStream {
        let (serialize, deserialize) =
            (self.import(serialize), site.is_read.then(|| self.import(deserialize)).into_iter());
        quote!(#serialize #(, #deserialize)*)
    }
}

pub fn about(ty: &Type) -> Option<&str> {
    ty.description.as_ref().map(|description| description.as_str())
}

/// `rename_all` where one rule gives every wire name, and each variant with and without its attribute.
pub fn variant_heads(values: &[&str]) -> (Option<TokenStream>, Vec<(TokenStream, String)>) {
    let variants = names::variants(values.iter().copied());
    let as_serde_would = |variant: &str| {
        let letters = variant.char_indices().flat_map(|(at, letter)| {
            (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter.to_ascii_lowercase()])
        });
        letters.collect::<String>()
    };
    let is_regular = values.iter().zip(&variants).all(|(value, variant)| as_serde_would(variant) == *value);
    let heads = values.iter().zip(variants).map(|(value, variant)| {
        let (rename, name) =
            ((!is_regular && *value != variant).then(|| quote!(#[serde(rename = #value)])), ident(&variant));
        (quote!(#rename #name), variant)
    });
    (is_regular.then(|| quote!(rename_all = "snake_case")), heads.collect())
}
