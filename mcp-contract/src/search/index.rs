//! Ranks tools by BM25F, which is BM25 with a weight and a usual length for each part of a document.

use std::collections::{BinaryHeap, HashMap};

use serde_json::Value;

use super::words::terms;
use crate::Contract;

/// The textbook values.
const SATURATION: f32 = 1.2;
const LENGTH_NORMALISATION: f32 = 0.75;

/// Of the name, the description, the arguments and the requests. A tool's arguments are much like its neighbours'.
const WEIGHTS: Parts = [2.0, 1.0, 0.3, 1.0];
const REQUESTS: usize = 3;

type Parts = [f32; 4];

#[derive(Default)]
pub struct Index {
    /// For each term, the tools that have it, and how often in each part.
    postings: HashMap<String, Vec<(usize, Parts)>>,
    lengths: Vec<Parts>,
    usual_lengths: Parts,
}

fn texts(contract: &Contract) -> [String; 4] {
    let tool = &contract.tool;
    let arguments = tool.input_schema.object().get("properties").and_then(Value::as_object).into_iter().flatten();
    let (offset, overwrite) = (contract.guards.text_offset.as_ref(), contract.guards.overwrite.as_ref());
    // These say nothing of what a tool is for.
    let is_telling = |name: &String| offset != Some(name) && overwrite.is_none_or(|guard| guard.allow != *name);
    let arguments = arguments.filter(|(name, _)| is_telling(name)).map(|(name, it)| {
        let choices = it.get("enum").map(Value::to_string).unwrap_or_default();
        format!("{name} {} {choices} ", it["description"].as_str().unwrap_or_default())
    });
    let about: Vec<_> =
        [&tool.title, &tool.description, &contract.toolset].into_iter().flatten().map(String::as_str).collect();
    [tool.name.clone(), about.join(" "), arguments.collect(), contract.requests.join(" ")]
}

impl Index {
    /// A tool is known by its place among `contracts`.
    pub fn new<'a>(contracts: impl IntoIterator<Item = &'a Contract>) -> Self {
        let mut index = Self::default();
        for (tool, contract) in contracts.into_iter().enumerate() {
            let parts = texts(contract).map(|text| terms(&text));
            index.lengths.push(parts.each_ref().map(|terms| terms.len() as f32));
            for (part, term) in
                parts.into_iter().enumerate().flat_map(|(part, terms)| terms.into_iter().map(move |term| (part, term)))
            {
                let postings = index.postings.entry(term).or_default();
                postings.extend(postings.last().is_none_or(|last| last.0 != tool).then_some((tool, Parts::default())));
                postings.last_mut().into_iter().for_each(|last| last.1[part] += 1.0);
            }
        }
        index.usual_lengths = std::array::from_fn(|part| {
            let lengths = index.lengths.iter().map(|lengths| lengths[part]).filter(|length| *length > 0.0);
            (lengths.clone().sum::<f32>() / lengths.count().max(1) as f32).max(1.0)
        });
        index
    }

    /// Every tool that has a word of the query, best first.
    pub fn search(&self, query: &str) -> impl Iterator<Item = usize> + use<> {
        self.rank(query, None)
    }

    /// The same for one of a tool's own `requests`, as if the index did not hold it.
    pub fn search_unseen(&self, request: &str, tool: usize) -> impl Iterator<Item = usize> + use<> {
        self.rank(request, Some(tool))
    }

    fn rank(&self, query: &str, source: Option<usize>) -> impl Iterator<Item = usize> + use<> {
        let (mut terms, mut scores) = (terms(query), vec![0.0_f32; self.lengths.len()]);
        terms.sort();
        for same in terms.chunk_by(PartialEq::eq) {
            let postings = self.postings.get(&same[0]).map_or(&[][..], Vec::as_slice);
            let frequency = |&(tool, mut counts): &(usize, Parts)| {
                let mut lengths = self.lengths[tool];
                if source == Some(tool) {
                    counts[REQUESTS] -= same.len() as f32;
                    lengths[REQUESTS] -= terms.len() as f32;
                }
                let stretch =
                    |part: usize| 1.0 + LENGTH_NORMALISATION * (lengths[part] / self.usual_lengths[part] - 1.0);
                (0..4).map(|part| WEIGHTS[part] * counts[part] / stretch(part)).sum::<f32>()
            };
            let is_unseen = |posting: &(usize, Parts)| source == Some(posting.0) && frequency(posting) <= 0.0;
            let holders = (postings.len() - usize::from(source.is_some() && postings.iter().any(is_unseen))) as f32;
            let rarity = (1.0 + (scores.len() as f32 - holders + 0.5) / (holders + 0.5)).ln();
            for (tool, frequency) in postings.iter().map(|posting| (posting.0, frequency(posting))) {
                scores[tool] += rarity * frequency / (frequency + SATURATION);
            }
        }
        // Positive floats are ordered as their bits are. Of equal scores, the earlier tool comes first.
        let found = scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0);
        let mut found: BinaryHeap<_> = found.map(|(tool, score)| (score.to_bits(), std::cmp::Reverse(tool))).collect();
        std::iter::from_fn(move || found.pop().map(|(_, tool)| tool.0))
    }
}
