//! The keys of a tool's `routine`.

use serde_json::{Number, Value};

use super::{Bound, Choice, Map, Name, Wait, read::Read, record::record};
use crate::compile::{
    diagnostic::Diagnostics,
    source::At,
    yaml::{Node, Yaml},
};

record! {
    pub struct Routine {
        /// Conditions by argument, `target.FIELD` or `preview.FIELD`, which must all hold; or a list of such alternatives.
        pub when: Option<At<When>>,
        /// What one tenant's routine calls may add up to.
        pub budget: Option<At<Budget>>,
    }

    pub struct Budget {
        /// The length of time over which calls are added up, such as `1h` or `1d`.
        pub per: Wait,
        /// The most calls.
        pub calls: Option<At<u32>>,
        /// The most that an amount or a number may add up to, by argument, `target.FIELD` or `preview.FIELD`.
        pub total: Map<At<Bound>>,
    }

    pub struct Condition {
        /// Whether it also holds if the value is left out or null.
        pub optional: bool,
        /// The values that are routine.
        pub choices as "enum": Option<At<Vec<At<Choice>>>>,
        /// The one value that is routine. With `null`, it must be left out.
        pub constant as "const": Option<At<Value>>,
        /// The fewest characters.
        pub min_length as "minLength": Option<At<u32>>,
        /// The most characters.
        pub max_length as "maxLength": Option<At<u32>>,
        /// An ECMAScript regular expression. For an address, use `domains` or `sites`.
        pub pattern: Option<Name>,
        /// A JSON Schema format, such as `uuid`.
        pub format: Option<Name>,
        /// It is an email address at one of these domains. `*.` before a name stands for its subdomains.
        pub domains: Option<At<Vec<Name>>>,
        /// It is a URL at one of these hosts. `*.` before a name stands for its subdomains.
        pub sites: Option<At<Vec<Name>>>,
        /// With `false`, the text holds nothing that could be taken for a link.
        pub links: Option<At<bool>>,
        /// The least number or amount.
        pub minimum: Option<At<Bound>>,
        /// The greatest number or amount.
        pub maximum: Option<At<Bound>>,
        /// It is above this.
        pub above as "exclusiveMinimum": Option<At<Bound>>,
        /// It is below this.
        pub below as "exclusiveMaximum": Option<At<Bound>>,
        /// It is a multiple of this.
        pub multiple_of as "multipleOf": Option<At<Number>>,
        /// The currency of an amount, such as `EUR`.
        pub currency: Option<Name>,
        /// The fewest items.
        pub min_items as "minItems": Option<At<u32>>,
        /// The most items.
        pub max_items as "maxItems": Option<At<u32>>,
        /// Whether no two items may be equal.
        pub unique_items as "uniqueItems": Option<At<bool>>,
        /// A condition on each item.
        pub items: Option<At<Box<Condition>>>,
        /// Conditions on an object's fields.
        pub properties: Option<At<Map<At<Condition>>>>,
        /// A condition that must not hold.
        pub not: Option<At<Box<Condition>>>,
        /// Conditions of which one must hold.
        pub any_of as "anyOf": Option<At<Vec<At<Condition>>>>,
    }
}

/// Alternatives.
#[derive(Clone)]
pub struct When(pub Vec<At<Map<At<Condition>>>>);

impl Read for When {
    fn read(node: &Node, diagnostics: &mut Diagnostics) -> Option<Self> {
        match node.value {
            Yaml::List(_) => Vec::read(node, diagnostics).map(Self),
            _ => Read::read(node, diagnostics).map(|only| Self(vec![only])),
        }
    }
}
