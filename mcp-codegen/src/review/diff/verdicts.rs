//! What a difference between two schemas means, which depends on what the schemas are for.

use serde_json::Value;

use super::{
    change::{Change, Changes, risky_if},
    origin::{self, Origin, Shared, Types},
    schemas::{
        admitted::{Admitted, Branch, CUT, Kind, MARK},
        compare as schemas,
        compare::{Difference, Side, Step, What},
        fields::letters,
        notes::{PROSE, Source},
        outline::outline,
        witness,
    },
    surface, words,
};
use crate::{
    compile::model::{self, HEADER, Role, Subject, schema::Use},
    rules::changes::Rule,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The arguments of a read.
    Read,
    /// Those of a read that reaches outside the product.
    ExternalRead,
    /// Those of a read that passes them to an upstream, where they decide what is revealed.
    BoundRead,
    Write,
    /// A result, or the details of an error.
    Result,
    Preview,
    Form,
    Settings,
}

pub struct Schemas<'a> {
    pub purpose: Purpose,
    /// What a field is called, such as "argument".
    pub noun: &'a str,
    pub values: [&'a Value; 2],
    /// What they were made from, if both are from specs.
    pub types: Option<Types<'a>>,
    /// Whose arguments they are.
    pub tools: Option<[&'a model::Tool; 2]>,
}

/// Compares two types that are not a tool's arguments.
pub fn compare_types(purpose: Purpose, noun: &str, types: Types<'_>, changes: &mut Changes<'_>) {
    let usage = if purpose.side() == Side::Input { Use::Input } else { Use::Output };
    let values = types.map(|(server, ty)| surface::marked(server, ty, usage));
    Schemas { purpose, noun, values: values.each_ref(), types: Some(types), tools: None }.compare(changes);
}

impl Purpose {
    fn side(self) -> Side {
        if matches!(self, Self::Result | Self::Preview) { Side::Output } else { Side::Input }
    }
}

impl Schemas<'_> {
    pub fn compare(&self, changes: &mut Changes<'_>) {
        let [old, new] = self.values;
        let source = if self.types.is_some() { Source::Spec } else { Source::List };
        let find_call = witness::finder(old, new);
        for difference in
            schemas::compare(old, new, self.purpose.side(), source).iter().filter(|it| !self.is_told_elsewhere(it))
        {
            let (origin, first) = (self.origin(difference), changes.all.len());
            let topic = self.topic(&difference.route, origin.shared);
            match &difference.what {
                What::Noted { keyword, values: [old, new] } if PROSE.contains(&keyword.as_str()) => {
                    words::compare(&format!("the {keyword} of {topic}"), [old, new], changes);
                }
                what => {
                    let change = self.judge(difference, changes);
                    change.topic.clone_from(&topic);
                    if change.breaks && self.purpose.side() == Side::Input && *what != What::Involved {
                        change.call = find_call(difference);
                    }
                    if let What::Added { .. } = what {
                        let texts: Vec<_> =
                            difference.shapes[1].parts.iter().flat_map(|it| words::within(it, "")).collect();
                        words::introduce(&topic, &texts, changes);
                        if texts.is_empty() && !changes.all[first].is_risky && self.is_new_choice(difference) {
                            words::introduce_undescribed(&topic, changes);
                        }
                    }
                }
            }
            for change in &mut changes.all[first..] {
                let shared = origin.shared.map(|(Shared::Type(name, _) | Shared::Handles(name))| name.to_owned());
                change.at(origin.span).shared = shared.or(change.shared.take());
            }
        }
        words::sweep(self.values, changes);
    }

    /// Whether a new field is an argument that a spec declares.
    fn is_new_choice(&self, difference: &Difference<'_>) -> bool {
        self.tools.is_some() && !self.serves_a_guard(&difference.route)
    }

    fn serves_a_guard(&self, route: &[Step]) -> bool {
        matches!(route, [Step::Field(name)] if self.tools.iter().flatten().any(|tool| serves_a_guard(tool, name)))
    }

    fn is_told_elsewhere(&self, Difference { route, what, .. }: &Difference<'_>) -> bool {
        let Some([_, tool]) = self.tools else { return false };
        match (&route[..], what) {
            (_, What::Noted { keyword, .. }) => keyword == HEADER,
            // A batch's count has the bound of its handles.
            ([Step::Field(name)], What::Narrowed(_) | What::Widened(_) | What::Lengthened(_)) => {
                tool.subject.filter().is_some_and(|it| it.count == *name)
            }
            _ => false,
        }
    }

    fn origin(&self, difference: &Difference<'_>) -> Origin<'_> {
        let mut origin =
            self.types.map(|types| origin::locate(types, &difference.route, &difference.what)).unwrap_or_default();
        if let (Some(tools @ [old, new]), Some(Step::Field(name))) = (self.tools, difference.route.first())
            && old.input_type == new.input_type
            && tools.iter().filter_map(|tool| tool.argument(name)).all(|field| field.role == Role::Declared)
        {
            origin.shared = origin.shared.or(new.input_type.as_deref().map(|name| Shared::Type(name, 0)));
        }
        origin
    }

    fn topic(&self, route: &[Step], shared: Option<Shared<'_>>) -> String {
        let noun = self.noun;
        match (shared, route) {
            (Some(Shared::Handles(entity)), _) => format!("the handle of `{entity}`"),
            (Some(Shared::Type(name, at)), _) if at == route.len() => format!("the type `{name}`"),
            (Some(Shared::Type(name, at)), _) => format!("the field `{name}{}`", path(&route[at..])),
            (None, []) => format!("the object of {noun}s"),
            (None, [Step::Rest]) => format!("any unlisted {noun}"),
            (None, [within @ .., Step::Rest]) => {
                format!("any unlisted key of `{}`", path(within).trim_start_matches('.'))
            }
            (None, _) => format!("the {noun} `{}`", path(route).trim_start_matches('.')),
        }
    }

    fn judge<'c>(&self, difference: &Difference<'_>, changes: &'c mut Changes<'_>) -> &'c mut Change {
        let Difference { what, shapes: [_, shape], .. } = difference;
        let (side, is_risky) = (self.purpose.side(), self.is_risky(difference));
        let change = changes.add(risky_if(is_risky), self.rule(what), said(what, side));
        change.breaks = what.breaks(side) && !matches!(self.purpose, Purpose::Form | Purpose::Settings);
        change.aspect = match what {
            What::Removed | What::Added { .. } | What::Renamed { .. } | What::Required | What::Optional => {
                Some("presence")
            }
            What::Narrowed(_)
            | What::Widened(_)
            | What::Lengthened(_)
            | What::Replaced(_)
            | What::Nullable(_)
            | What::ValuesRemoved(_)
            | What::ValuesAdded(_) => Some("values"),
            _ => None,
        };
        match what {
            What::Noted { values, .. } => {
                [change.before, change.after] = values.clone().map(|it| Some(it).filter(|it| !it.is_empty()))
            }
            What::Added { .. } => change.after = Some(outline(shape)),
            _ => {}
        }
        if is_risky {
            change.covers.extend(shape.parts.iter().copied().chain(shape.root.get("$defs")).map(Value::to_string));
        }
        change
    }

    fn rule(&self, what: &What) -> Rule {
        let of = |input, output| if self.purpose.side() == Side::Input { input } else { output };
        match (self.purpose, what) {
            (_, What::Unguarded(_)) => Rule::GuardDropped,
            (_, What::Unwrapped) => Rule::UntrustedTextUnwrapped,
            (_, What::Noted { .. } | What::Involved) => Rule::UnknownChange,
            (_, What::Cut([old, new])) if new > old => Rule::UntrustedTextLonger,
            (Purpose::Form, _) => Rule::FormChanged,
            (Purpose::Settings, What::Required | What::Added { required: true }) => Rule::SettingRequired,
            (Purpose::Settings, _) => Rule::SettingChanged,
            (_, What::Added { required: true }) => of(Rule::ArgumentRequired, Rule::FieldExposed),
            (_, What::Added { .. }) => of(Rule::ArgumentAdded, Rule::FieldExposed),
            (_, What::Required) => of(Rule::ArgumentRequired, Rule::ResultNarrowed),
            (_, What::ValuesRemoved(_)) => Rule::ValueRemoved,
            (_, What::ValuesAdded(_)) => Rule::ValueAdded,
            (_, What::Widened(_) | What::Lengthened(_)) => of(Rule::ArgumentWidened, Rule::ResultWidened),
            (_, What::Replaced(_)) => of(Rule::ArgumentChanged, Rule::ResultWidened),
            (_, What::Renamed { .. }) => of(Rule::ArgumentRenamed, Rule::FieldRenamed),
            (Purpose::Preview, _) => Rule::PreviewReduced,
            (_, What::Removed) => of(Rule::ArgumentRemoved, Rule::FieldRemoved),
            (_, What::Optional | What::Nullable(_)) => of(Rule::ArgumentWidened, Rule::ResultWidened),
            (_, What::Narrowed(_) | What::Cut(_)) => of(Rule::ArgumentNarrowed, Rule::ResultNarrowed),
            (_, What::Default(_)) => Rule::DefaultChanged,
        }
    }

    /// Each arm but the last names what is safe. The rules' reasons say why.
    fn is_risky(&self, Difference { route, what, shapes: [old, new] }: &Difference<'_>) -> bool {
        use Purpose::*;
        let name = if let Some(Step::Field(name)) = route.last() { name.as_str() } else { "" };
        let is_described_alike =
            old.note("description").is_some() && old.note("description") == new.note("description");
        let serves_a_guard = self.serves_a_guard(route);
        let is_bound = self.tools.is_some_and(|[_, new]| new.is_bound());
        match (self.purpose, what) {
            (_, What::Default(_) | What::Unguarded(_) | What::Unwrapped | What::Noted { .. } | What::Involved) => true,
            (Write | ExternalRead, What::Added { .. } | What::Removed | What::Renamed { .. }) if serves_a_guard => {
                false
            }
            (BoundRead, _) if serves_a_guard => false,
            (Write | BoundRead, What::Renamed { .. })
                if route.len() == 1 && self.tools.is_some_and(|[old, _]| is_implied(old, name)) =>
            {
                false
            }
            // The upstream may be sent the new name, and ignore it.
            (Write, What::Renamed { .. }) if is_bound => true,
            (BoundRead, What::Removed) => !self.tools.is_some_and(|[tool, _]| may_be_absent(tool, route)),
            (BoundRead | ExternalRead, What::Lengthened(_)) => false,
            (ExternalRead, What::Added { .. }) => true,
            (ExternalRead, What::Widened(_) | What::Replaced(_)) => texts_taken(old) != texts_taken(new),
            (Read | ExternalRead, _) => false,
            (Write | Result | Preview, What::Renamed { to }) if letters(to) == letters(name) => false,
            (Write, What::Renamed { .. }) => !is_described_alike,
            (BoundRead | Write | Result | Preview, What::Required | What::ValuesRemoved(_)) => false,
            (BoundRead | Write | Result, What::Narrowed(_)) => false,
            (Result, What::Removed | What::Optional | What::Nullable(_) | What::ValuesAdded(_)) => false,
            (Result, What::Widened(_) | What::Lengthened(_) | What::Replaced(_)) => new.note(CUT).is_none(),
            (Result, What::Cut([old, new])) => new > old,
            (Settings, What::Removed) => false,
            (Settings, What::Optional) => new.note(MARK).is_some(),
            (Settings, What::Added { required: false }) => new.note("default").is_some(),
            _ => true,
        }
    }
}

/// What holds the strings of a shape to a form, whatever their length.
fn texts_taken<'a>(shape: &Admitted<'a>) -> Vec<[Option<&'a Value>; 3]> {
    let forms = |branch: &Branch<'a>| ["pattern", "format", MARK].map(|keyword| branch.all(keyword).next());
    let takes_text =
        |it: &&Branch<'_>| matches!(it.kind, Kind::String | Kind::Array | Kind::Object) && it.values().is_none();
    shape.branches().iter().filter(takes_text).map(forms).collect()
}

/// Whether a call could already go upstream without the argument.
fn may_be_absent(tool: &model::Tool, route: &[Step]) -> bool {
    matches!(route, [Step::Field(name)] if tool.argument(name).is_some_and(|it| it.optional && it.default.is_none()))
}

fn is_implied(tool: &model::Tool, name: &str) -> bool {
    tool.argument(name).is_some_and(|field| tool.implies(field))
}

/// Whether the argument comes and goes with a guard, which has findings of its own.
fn serves_a_guard(tool: &model::Tool, name: &str) -> bool {
    let of_subject = match &tool.subject {
        Subject::List { cursor, limit, .. } => vec![cursor, limit],
        Subject::Target { version, .. } => version.iter().collect(),
        Subject::Create { duplicate, .. } => {
            duplicate.iter().flat_map(|it| it.separate.iter().chain(&it.reason)).collect()
        }
        Subject::Batch { filter, .. } => filter.iter().map(|it| &it.count).collect(),
        Subject::None => Vec::new(),
    };
    of_subject
        .into_iter()
        .chain(&tool.replay_key)
        .chain(&tool.text_offset)
        .chain(tool.overwrite.as_ref().map(|guard| &guard.allow))
        .any(|known| known == name)
}

fn said(what: &What, side: Side) -> String {
    match what {
        What::Removed => "is removed".to_owned(),
        What::Renamed { to } => format!("is renamed to `{to}`"),
        What::Added { required: true } if side == Side::Input => "is new, and required".to_owned(),
        What::Added { .. } => "is new".to_owned(),
        What::Required => "is now required".to_owned(),
        What::Optional => "is now optional".to_owned(),
        What::Narrowed(how)
        | What::Widened(how)
        | What::Lengthened(how)
        | What::Replaced(how)
        | What::Nullable(how) => how.clone(),
        What::ValuesRemoved(values) => format!("can no longer be {values}"),
        What::ValuesAdded(values) => format!("can now be {values}"),
        What::Default(how) => format!("has a default that {how}"),
        What::Noted { keyword, .. } => format!("has another `{keyword}`"),
        What::Cut([old, new]) => format!("is cut at {new} characters, and was cut at {old}"),
        What::Unguarded(how) => how.clone(),
        What::Involved => "changed, and is too involved to compare".to_owned(),
        What::Unwrapped => "is no longer marked as untrusted".to_owned(),
    }
}

fn path(route: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Field(name) => format!(".{name}"),
        Step::Item => "[]".to_owned(),
        Step::Rest => ".*".to_owned(),
    };
    route.iter().map(step).collect()
}
