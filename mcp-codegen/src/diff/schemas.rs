//! The differences between two schemas, at any depth.

use serde_json::Value;

use super::{
    constraints,
    shape::{Branch, Kind, Shape},
};
use crate::text::quoted;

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
    pub shapes: [Shape<'a>; 2],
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
    ValuesRemoved(String),
    ValuesAdded(String),
    Default(String),
    Reworded,
    /// It is no longer a handle, a path or another value that the runtime guards.
    Unguarded(String),
    Unwrapped,
}

pub struct Comparer {
    pub side: Side,
    /// The pairs that are being compared, so that recursion ends.
    open: Vec<[Vec<*const Value>; 2]>,
    steps: usize,
}

pub fn compare<'a>(old: &'a Value, new: &'a Value, side: Side) -> Vec<Difference<'a>> {
    if old == new {
        return Vec::new();
    }
    let (mut comparer, shapes) = (Comparer { side, open: Vec::new(), steps: 0 }, [Shape::of(old), Shape::of(new)]);
    let found = comparer.shapes(&shapes[0], &shapes[1]);
    if comparer.steps <= MAX_STEPS {
        return found;
    }
    let text = "changed, and is too involved to compare".to_owned();
    let what = if side == Side::Input { What::Narrowed(text) } else { What::Widened(text) };
    vec![Difference { route: Vec::new(), what, shapes }]
}

impl What {
    pub fn breaks(&self, side: Side) -> bool {
        match (self, side) {
            (Self::Removed | Self::Renamed { .. }, _) => true,
            (Self::Added { required }, Side::Input) => *required,
            (Self::Required | Self::Narrowed(_) | Self::ValuesRemoved(_), Side::Input) => true,
            (Self::Optional | Self::Widened(_) | Self::ValuesAdded(_), Side::Output) => true,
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
    pub fn shapes<'a>(&mut self, old: &Shape<'a>, new: &Shape<'a>) -> Vec<Difference<'a>> {
        let pair = [old, new].map(|shape| shape.parts.iter().map(|part| std::ptr::from_ref(*part)).collect::<Vec<_>>());
        self.steps += if self.open.len() > MAX_DEPTH { MAX_STEPS } else { 1 };
        if self.steps > MAX_STEPS || self.open.contains(&pair) {
            return Vec::new();
        }
        self.open.push(pair);
        let (olds, news) = (old.branches(), new.branches());
        self.steps += olds.len() * news.len() / 16;
        let (mut here, within) = self.branches(&olds, &news);
        self.open.pop();

        // `default: null` is how some libraries spell that there is none.
        let [before, after] = [old, new].map(|shape| shape.note("default").filter(|default| !default.is_null()));
        let same_number =
            || before.and_then(Value::as_f64).is_some_and(|number| Some(number) == after.and_then(Value::as_f64));
        if before != after && !same_number() && self.side == Side::Input {
            let [before, after] = [before, after].map(|default| default.map_or("none".to_owned(), Value::to_string));
            here.push(What::Default(format!("went from {before} to {after}")));
        }
        here.extend((old.note("description") != new.note("description")).then_some(What::Reworded));
        let kept = |mark: &&str| news.iter().any(|branch| branch.mark() == Some(mark));
        here.extend(
            olds.iter().filter_map(Branch::mark).find(|mark| !kept(mark)).map(|mark| What::Unguarded(mark.to_owned())),
        );
        here.extend((wraps(&olds) && !wraps(&news)).then_some(What::Unwrapped));
        here.dedup();
        let difference = |what| Difference { route: Vec::new(), what, shapes: [old.clone(), new.clone()] };
        here.into_iter().map(difference).chain(within).collect()
    }

    /// What differs at this level, and what differs within.
    fn branches<'a>(&mut self, olds: &[Branch<'a>], news: &[Branch<'a>]) -> (Vec<What>, Vec<Difference<'a>>) {
        let (lost, gained) = (Gap::between(olds, news), Gap::between(news, olds));
        let retyped = !lost.kinds.is_empty() && !gained.kinds.is_empty();
        let (mut here, within) = self.structures(olds, news);
        // A type that is swapped for another is one change, named for the side that it breaks.
        let text = || format!("went from {} to {}", spell(olds), spell(news));
        let is_told = |gap: &Gap, side| !gap.kinds.is_empty() && (!retyped || self.side == side);
        here.extend(is_told(&lost, Side::Input).then(|| What::Narrowed(text())));
        here.extend(is_told(&gained, Side::Output).then(|| What::Widened(text())));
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
    demands: Vec<String>,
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

fn demands(branch: &Branch<'_>, other: &Branch<'_>) -> Vec<String> {
    let unread = constraints::unread(branch, other).into_iter().map(|keyword| format!("a rule in `{keyword}`"));
    constraints::beyond(branch, other).into_iter().chain(unread).collect()
}

fn tightened(added: &[String], dropped: &[String]) -> Vec<What> {
    let added = added.first().map(|_| What::Narrowed(format!("now has {}", added.join(", "))));
    let dropped = dropped.first().map(|_| What::Widened(format!("no longer has {}", dropped.join(", "))));
    added.into_iter().chain(dropped).collect()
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
