//! A document's named schemas as one side sees them, and how large each would be with nothing cut.

use std::{collections::HashMap, rc::Rc};

use mcp_contract::schema::target;
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap};
use serde_json::Value;

use super::{
    operation::{entries, items},
    simplify::Simplifier,
};

pub struct Named<'a> {
    simplifier: Simplifier<'a>,
    simplified: HashMap<String, Rc<Value>>,
    extents: HashMap<String, Extent>,
}

/// Counted as the generator counts: types that hold one another are each there once.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub nodes: usize,
    pub levels: usize,
}

pub fn children(schema: &Value) -> impl Iterator<Item = &Value> {
    let single = ["items", "additionalProperties"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword).filter(|it| it.is_object()));
    entries(&schema["properties"]).map(|(_, field)| field).chain(items(&schema["anyOf"])).chain(single)
}

fn links(schema: &Value) -> Vec<&str> {
    schema["$ref"].as_str().into_iter().chain(children(schema).flat_map(links)).collect()
}

impl<'a> Named<'a> {
    pub fn new(simplifier: Simplifier<'a>) -> Self {
        Self { simplifier, simplified: HashMap::new(), extents: HashMap::new() }
    }

    /// `None` for a reference that leads nowhere.
    pub fn get(&mut self, reference: &str) -> Option<Rc<Value>> {
        if !self.simplified.contains_key(reference) {
            let target = target(reference, self.simplifier.document)?;
            self.simplified.insert(reference.to_owned(), self.simplifier.simplified(target, Some(reference)).into());
        }
        self.simplified.get(reference).cloned()
    }

    pub fn extent(&mut self, reference: &str) -> Extent {
        let (mut reached, mut pending) = (HashMap::new(), vec![reference.to_owned()]);
        while let Some(reference) = pending.pop() {
            if !self.extents.contains_key(&reference) && !reached.contains_key(&reference) {
                let schema = self.get(&reference).unwrap_or_default();
                pending.extend(links(&schema).into_iter().map(str::to_owned));
                reached.insert(reference, schema);
            }
        }
        let mut graph = DiGraphMap::<&str, ()>::new();
        for (from, schema) in &reached {
            graph.add_node(from);
            links(schema)
                .into_iter()
                .filter(|to| reached.contains_key(*to))
                .for_each(|to| _ = graph.add_edge(from, to, ()));
        }
        // Each group comes after all that it holds.
        for group in kosaraju_scc(&graph) {
            let extent = group.iter().map(|name| self.measure(&reached[*name])).fold(Extent::default(), Extent::beside);
            self.extents.extend(group.into_iter().map(|name| (name.to_owned(), extent)));
        }
        self.extents[reference]
    }

    fn measure(&self, schema: &Value) -> Extent {
        schema["$ref"].as_str().and_then(|reference| self.extents.get(reference).copied()).unwrap_or_else(|| {
            let inner = children(schema).map(|child| self.measure(child)).fold(Extent::default(), Extent::beside);
            Extent { nodes: inner.nodes.saturating_add(1), levels: inner.levels + 1 }
        })
    }
}

impl Extent {
    fn beside(self, other: Self) -> Self {
        Self { nodes: self.nodes.saturating_add(other.nodes), levels: self.levels.max(other.levels) }
    }
}
