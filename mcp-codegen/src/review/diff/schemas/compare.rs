//! The differences between two schemas, at any depth.

use mcp_contract::JsonObject;
use serde_json::{Value, json};

use super::{
    admitted::{Admitted, Branch, CUT, Kind, MARK},
    constraints::{self, Demand},
    notes::{self, PROSE, Source},
};
use crate::compile::text::quoted;

/// Past these, two schemas are too involved to compare, and count as different in every way.
const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// What was valid must stay valid.
    Input,
    /// What can now arrive must have been possible before.
    Output,
}

#[derive(Clone)]
pub enum Step {
    Field(String),
    Item,
    Rest,
}

#[derive(Clone)]
pub struct Difference<'a> {
    pub route: Vec<Step>,
    pub what: What,
    /// At the route, before and after.
    pub shapes: [Admitted<'a>; 2],
}

#[derive(Clone, PartialEq)]
pub enum What {
    Removed,
    Added {
        required: bool,
    },
    Renamed {
        to: String,
    },
    Required,
    Optional,
    Narrowed(String),
    Widened(String),
    /// A keyword has another value, by which it may take less and may take more.
    Replaced(String),
    /// It is widened only in how long it can be.
    Lengthened(String),
    /// It is widened by null alone.
    Nullable(String),
    ValuesRemoved(String),
    ValuesAdded(String),
    Default(String),
    /// A keyword that refuses no value, such as `description`, before and after.
    Noted {
        keyword: String,
        values: [String; 2],
    },
    /// Where untrusted text is cut, before and after.
    Cut([u64; 2]),
    /// It is no longer a handle, a path or another value that the runtime guards.
    Unguarded(String),
    Unwrapped,
    /// It differs, and is too large to say how.
    Involved,
}

pub struct Comparer {
    pub side: Side,
    source: Source,
    /// Whether two schemas that are spelt alike also mean the same.
    shares_definitions: bool,
    /// The pairs that are being compared, so that recursion ends.
    open: Vec<[Vec<*const JsonObject>; 2]>,
    steps: usize,
}

pub fn compare<'a>(old: &'a Value, new: &'a Value, side: Side, source: Source) -> Vec<Difference<'a>> {
    if old == new {
        return Vec::new();
    }
    // A spec's references lead only into `$defs`.
    let shares_definitions = source == Source::Spec && old["$defs"] == new["$defs"];
    let mut comparer = Comparer { side, source, shares_definitions, open: Vec::new(), steps: 0 };
    let shapes = [Admitted::of(old), Admitted::of(new)];
    let found = comparer.shapes(&shapes[0], &shapes[1]);
    if comparer.steps <= MAX_STEPS {
        found
    } else {
        vec![Difference { route: Vec::new(), what: What::Involved, shapes }]
    }
}

impl What {
    pub fn breaks(&self, side: Side) -> bool {
        match (self, side) {
            (Self::Removed | Self::Renamed { .. } | Self::Replaced(_) | Self::Involved, _) => true,
            (Self::Added { required }, Side::Input) => *required,
            (Self::Required | Self::Narrowed(_) | Self::ValuesRemoved(_), Side::Input) => true,
            (
                Self::Optional | Self::Widened(_) | Self::Lengthened(_) | Self::Nullable(_) | Self::ValuesAdded(_),
                Side::Output,
            ) => true,
            _ => false,
        }
    }
}

impl Difference<'_> {
    pub fn within(mut self, step: Step) -> Self {
        self.route.insert(0, step);
        self
    }
}

impl Comparer {
    pub fn shapes<'a>(&mut self, old: &Admitted<'a>, new: &Admitted<'a>) -> Vec<Difference<'a>> {
        if self.steps > MAX_STEPS || self.shares_definitions && old.parts == new.parts {
            return Vec::new();
        }
        let (olds, news) = (old.branches(), new.branches());
        self.steps += if self.open.len() > MAX_DEPTH { MAX_STEPS } else { 1 + olds.len() * news.len() / 16 };
        if self.steps > MAX_STEPS {
            return Vec::new();
        }
        let pair = [identity(&olds), identity(&news)];
        let (mut here, mut within) = (Vec::new(), Vec::new());
        if !self.open.contains(&pair) {
            self.open.push(pair);
            (here, within) = self.branches(&olds, &news);
            self.open.pop();
        }

        let [before, after] = [&olds, &news].map(|branches| notes::defaults(branches, self.source));
        here.extend(
            (before != after && self.side == Side::Input)
                .then(|| What::Default(format!("went from {before} to {after}"))),
        );
        here.extend(
            notes::differing(&olds, &news).into_iter().map(|(keyword, values)| What::Noted { keyword, values }),
        );
        let lost = olds.iter().filter_map(Branch::mark).find(|mark| guarding(&news, mark) < guarding(&olds, mark));
        here.extend(lost.map(|mark| {
            let (was, is) = (spell(&olds), spell(&news));
            What::Unguarded(format!("went from {was} to {is}, and is no longer guarded as a {mark}"))
        }));
        let cuts =
            [&olds, &news].map(|all| all.iter().flat_map(|branch| branch.all(CUT)).filter_map(Value::as_u64).max());
        if let [Some(before), Some(after)] = cuts {
            here.extend((before != after).then_some(What::Cut([before, after])));
        }
        here.extend((wraps(&olds) && !wraps(&news)).then_some(What::Unwrapped));
        here.dedup();
        let difference = |what| Difference { route: Vec::new(), what, shapes: [old.clone(), new.clone()] };
        here.into_iter().map(difference).chain(within).collect()
    }

    /// What differs at this level, and what differs within.
    fn branches<'a>(&mut self, olds: &[Branch<'a>], news: &[Branch<'a>]) -> (Vec<What>, Vec<Difference<'a>>) {
        let (lost, mut gained) = (Gap::between(olds, news), Gap::between(news, olds));
        // `Unguarded` tells of that.
        gained.demands.retain(|demand| demand.keyword != MARK || self.side == Side::Output);
        let (mut here, within) = self.structures(olds, news);
        let text = || format!("went from {} to {}", spell(olds), spell(news));
        here.extend(lost.kinds.first().map(|_| What::Narrowed(text())));
        here.extend(match gained.kinds[..] {
            [] => None,
            [Kind::Null] => Some(What::Nullable(text())),
            _ => Some(What::Widened(text())),
        });
        here.extend(lost.values.first().map(|_| What::ValuesRemoved(quoted(&lost.values))));
        here.extend(gained.values.first().map(|_| What::ValuesAdded(quoted(&gained.values))));
        here.extend(tightened(&lost.demands, &gained.demands));
        (here, within)
    }

    /// Each array or object on the side that must be covered is compared with the one that suits it best.
    fn structures<'a>(&mut self, olds: &[Branch<'a>], news: &[Branch<'a>]) -> (Vec<What>, Vec<Difference<'a>>) {
        let (side, mut here, mut within) = (self.side, Vec::new(), Vec::new());
        let (covered, covering) = if side == Side::Input { (olds, news) } else { (news, olds) };
        let is_structure = |branch: &&Branch<'_>| matches!(branch.kind, Kind::Array | Kind::Object);
        let mut unused: Vec<_> = (0..covering.len())
            .filter(|&index| covered.iter().filter(is_structure).any(|branch| branch.kind == covering[index].kind))
            .collect();
        for branch in covered.iter().filter(is_structure) {
            let partners = covering.iter().enumerate().filter(|(_, partner)| partner.kind == branch.kind);
            let trials = partners.map(|(index, partner)| {
                let (old, new) = if side == Side::Input { (branch, partner) } else { (partner, branch) };
                (index, tightened(&demands(new, old), &demands(old, new)), self.structure(old, new))
            });
            let harm = |(_, here, within): &(_, Vec<What>, Vec<Difference<'_>>)| {
                let all = here.iter().chain(within.iter().map(|found| &found.what));
                (all.filter(|what| what.breaks(side)).count(), here.len() + within.len())
            };
            if let Some((index, own, inner)) = trials.min_by_key(harm) {
                unused.retain(|&other| other != index);
                here.extend(own);
                within.extend(inner);
            }
        }
        // What a lost form marked as untrusted may now leave in one that stays.
        let marks = |index: &usize| {
            covering[*index].parts.iter().any(|part| json!(part).to_string().contains("\"untrusted_text\""))
        };
        here.extend((side == Side::Output && unused.iter().any(marks)).then_some(What::Unwrapped));
        here.extend(unused.first().map(|_| match side {
            Side::Input => What::Widened("has a further form".to_owned()),
            Side::Output => What::Narrowed("has a form less".to_owned()),
        }));
        (here, within)
    }

    fn structure<'a>(&mut self, old: &Branch<'a>, new: &Branch<'a>) -> Vec<Difference<'a>> {
        match old.kind {
            Kind::Array => {
                self.shapes(&old.items(), &new.items()).into_iter().map(|found| found.within(Step::Item)).collect()
            }
            _ => self.fields(old, new),
        }
    }
}

/// What some branches admit and others do not, leaving aside what arrays and objects hold.
#[derive(Default)]
struct Gap {
    kinds: Vec<Kind>,
    values: Vec<String>,
    /// The others'.
    demands: Vec<Demand>,
}

impl Gap {
    fn between(branches: &[Branch<'_>], others: &[Branch<'_>]) -> Self {
        let mut gap = Self::default();
        for branch in branches {
            let shares_values = |other: &&Branch<'_>| other.kind.covers(branch.kind) || branch.kind.covers(other.kind);
            let alike: Vec<_> = others.iter().filter(shares_values).collect();
            match branch.values() {
                Some(values) if values.is_empty() => {}
                _ if alike.is_empty() => gap.kinds.push(branch.kind),
                _ if matches!(branch.kind, Kind::Array | Kind::Object) => {}
                Some(mut values) => {
                    let is_plain = |other: &&&Branch<'_>| {
                        constraints::unread(other, branch).is_empty()
                            && other.mark().is_none_or(|mark| branch.mark() == Some(mark))
                    };
                    for admits in alike.iter().filter(is_plain).map(|other| other.admits()) {
                        values.retain(|value| !admits(value));
                    }
                    gap.values.extend(
                        values.iter().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
                    );
                }
                None => {
                    let open = alike.iter().filter(|other| other.kind.covers(branch.kind) && other.values().is_none());
                    match open.map(|other| demands(other, branch)).min_by_key(Vec::len) {
                        Some(demands) => gap.demands.extend(demands),
                        None => gap.kinds.push(branch.kind),
                    }
                }
            }
        }
        gap
    }
}

fn demands(branch: &Branch<'_>, other: &Branch<'_>) -> Vec<Demand> {
    let unread = constraints::unread(branch, other).into_iter().map(|keyword| Demand::of(keyword, [branch, other]));
    constraints::beyond(branch, other).into_iter().chain(unread).collect()
}

fn tightened(added: &[Demand], dropped: &[Demand]) -> Vec<What> {
    let text = |keyword: &str, from: &str, to: &str| match from == to {
        true => format!("has another rule within `{keyword}`"),
        false if keyword == "pattern" => format!("changed from {from} to {to}"),
        false => format!("went from {from} to {to}"),
    };
    let is_among = |all: &[Demand], one: &Demand| all.iter().any(|it| it.keyword == one.keyword);
    let narrowed = added.iter().map(|it| {
        let text = text(it.keyword, &it.other, &it.own);
        if is_among(dropped, it) { What::Replaced(text) } else { What::Narrowed(text) }
    });
    let widened = dropped.iter().filter(|it| !is_among(added, it)).map(|it| {
        let text = text(it.keyword, &it.own, &it.other);
        if matches!(it.keyword, "maxLength" | "maxItems") { What::Lengthened(text) } else { What::Widened(text) }
    });
    narrowed.chain(widened).collect()
}

/// The parts that decide which values some branches admit. Every plain reference to one type has the same.
fn identity(branches: &[Branch<'_>]) -> Vec<*const JsonObject> {
    let only_leads_on = |key: &String| PROSE.iter().chain(&["$ref", "default"]).any(|known| known == key);
    let parts = branches.iter().flat_map(|branch| &branch.parts).filter(|part| !part.keys().all(only_leads_on));
    parts.map(|part| std::ptr::from_ref(*part)).collect()
}

/// How surely a string is guarded as `mark`: not at all, unless an earlier branch takes it, or always. The first branch
/// that fits is taken.
fn guarding(branches: &[Branch<'_>], mark: &str) -> u8 {
    let Some(at) = branches.iter().position(|branch| branch.mark() == Some(mark)) else { return 0 };
    if branches[..at].iter().any(|earlier| earlier.kind == Kind::String && earlier.values().is_none()) { 1 } else { 2 }
}

fn wraps(branches: &[Branch<'_>]) -> bool {
    branches.iter().flat_map(|branch| branch.all("properties")).any(|fields| fields.get("untrusted_text").is_some())
}

fn spell<'a>(branches: &[Branch<'a>]) -> String {
    let is_listed =
        |branch: &Branch<'_>| !matches!(branch.kind, Kind::Null | Kind::Boolean) && branch.values().is_some();
    let word =
        |branch: &Branch<'a>| if is_listed(branch) { "enum" } else { branch.mark().unwrap_or(branch.kind.word()) };
    let mut words: Vec<_> = branches.iter().map(word).collect();
    words.dedup();
    match words.len() {
        0 => "nothing".to_owned(),
        6.. => "any value".to_owned(),
        _ => words.join(" or "),
    }
}
