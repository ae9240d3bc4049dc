//! A tool's `routine`. Each condition is held to the type of its value, since one that cannot apply would be a guard
//! that does not guard.

use mcp_contract::{
    JsonObject,
    routine::{Budget, Conditions, Routine, units},
    schema::escape_pointer,
};
use serde_json::{Value, json};

use super::Resolver;
use crate::compile::{
    model::{Field, Kind, Name, Server, Subject, Tool, Type},
    source::{At, Span},
    spec::{self, Condition, Map},
};

const TEXT: &[&str] = &["string", "enum", "handle", "path", "date"];
const LISTABLE: &[&str] = &["string", "enum", "handle", "path", "date", "integer", "number", "boolean"];
const MEASURED: &[&str] = &["integer", "number", "money"];

/// The type of these is known only once there is a value, and the runtime then fails a condition that does not apply.
const OPEN: &[&str] = &["json", "anyOf"];

struct Rule<'a, 'r> {
    resolver: &'a mut Resolver<'r>,
    tool: &'a Tool,
    server: &'a Server,
    /// How many `not`s are around the condition in hand.
    negations: usize,
}

impl Resolver<'_> {
    pub(super) fn routine(&mut self, written: &At<spec::Routine>, tool: &Tool, server: &Server) -> Option<At<Routine>> {
        if !tool.needs_person() {
            let (message, help) = ("this tool asks no person in any case", "give it `approval: human`, or remove this");
            self.diagnostics.error("misplaced-key", written.span, message).help(help);
            return None;
        }
        let mut rule = Rule { resolver: self, tool, server, negations: 0 };
        let alternatives = written.when.iter().flat_map(|when| &when.0);
        let when: Vec<_> = alternatives.map(|conditions| rule.alternative(conditions)).collect();
        let budget = written.budget.as_ref().map(|budget| rule.budget(budget));
        if when.is_empty() && (budget.is_none() || written.when.is_some()) {
            rule.empty(written.when.as_ref().map_or(written.span, |when| when.span), "give it a `when` or a `budget`");
        }
        Some(written.span.on(Routine { when, budget }))
    }
}

impl Rule<'_, '_> {
    fn alternative(&mut self, written: &At<Map<At<Condition>>>) -> Conditions {
        if written.0.is_empty() {
            self.empty(written.span, "name an argument, as in `amount: {maximum: 100}`");
        }
        let mut conditions = Conditions::new();
        for (path, condition) in &written.0 {
            let Some((pointer, ty)) = self.place(path) else { continue };
            conditions.insert(pointer, self.condition(condition, condition.span, &ty));
        }
        conditions
    }

    fn budget(&mut self, written: &At<spec::Budget>) -> Budget {
        if written.calls.is_none() && written.total.0.is_empty() {
            self.empty(written.span, "give it `calls` or a `total`");
        }
        let total = written.total.0.iter().filter_map(|(path, limit)| {
            let (pointer, ty) = self.place(path)?;
            let fault = match (&self.server.underlying(&ty).kind, units(&limit.0)) {
                (_, None | Some((..0, _))) => "a total is from 0 to 9,000,000,000,000",
                (Kind::Money(_), Some((_, ""))) => "a total of `money` is an amount, such as `1000.00 EUR`",
                (Kind::Money(_), _) | (Kind::Integer | Kind::Number, Some((_, ""))) => {
                    return Some((pointer, limit.0.clone()));
                }
                _ => "only numbers add up to a number, and only `money` to an amount",
            };
            self.resolver.diagnostics.error("bad-value", limit.span, fault);
            None
        });
        let (total, calls) = (total.collect(), written.calls.as_deref().copied());
        Budget { per_ms: written.per.0.as_millis() as i64, calls, total }
    }

    /// The JSON pointer and the type of the value that `path` names.
    fn place(&mut self, path: &Name) -> Option<(String, Type)> {
        let (tool, whole) = (self.tool, [path.as_str()]);
        let steps: Vec<_> = if tool.argument(path).is_some() { whole.to_vec() } else { path.split('.').collect() };
        let acts_on = matches!(tool.subject, Subject::Target { .. } | Subject::Batch { .. });
        let entity = tool.subject.entity().filter(|it| acts_on && self.server.entities[*it].fields.is_some());
        let (root, mut ty, steps) = match (&steps[..], entity, &tool.preview) {
            (["target", rest @ ..], Some(entity), _) if !rest.is_empty() => {
                ("target", Type::new(Kind::Entity(entity.to_owned()), path.span), rest)
            }
            (["preview", rest @ ..], _, Some(preview)) if !rest.is_empty() => ("preview", preview.clone(), rest),
            (all, ..) => ("arguments", tool.input.clone(), all),
        };
        if root != "arguments" && tool.argument(root).is_some_and(|it| !self.fields(&it.ty).is_empty()) {
            let message = format!("`{root}` also names an argument");
            self.resolver.diagnostics.error("name-collision", path.span, message).help("rename the argument");
        }
        let mut pointer = format!("/{root}");
        for (depth, step) in steps.iter().enumerate() {
            let noun = if depth == 0 && root == "arguments" { "argument" } else { "field" };
            ty = self.field(&ty, &path.span.on((*step).to_owned()), noun)?;
            pointer += &format!("/{}", escape_pointer(step));
        }
        Some((pointer, ty))
    }

    fn fields(&self, ty: &Type) -> Vec<Field> {
        match self.server.underlying(ty) {
            Type { kind: Kind::Entity(entity), .. } => self.server.presented_fields(entity),
            ty => ty.fields().to_vec(),
        }
    }

    fn field(&mut self, outer: &Type, name: &Name, noun: &str) -> Option<Type> {
        let fields = self.fields(outer);
        let found = fields.iter().find(|field| *field.name == **name);
        if found.is_none() {
            self.resolver.diagnostics.unknown(noun, name, fields.iter().map(|field| field.name.as_str()));
        }
        found.map(|field| field.ty.clone())
    }

    fn condition(&mut self, written: &Condition, span: Span, ty: &Type) -> Value {
        fn key<T: Clone + Into<Value>>(written: &Option<At<T>>) -> Option<At<Value>> {
            written.as_ref().map(|written| written.span.on(written.value.clone().into()))
        }
        let bound = |written: &Option<At<spec::Bound>>| written.as_ref().map(|it| it.span.on(it.0.clone()));
        let kind = &self.server.underlying(ty).kind;
        let choices = written.choices.as_ref().map(|choices| {
            let is_text = TEXT.contains(&kind.word());
            let each =
                choices.iter().map(|it| it.plain.clone().filter(|_| !is_text).unwrap_or(it.text.as_str().into()));
            choices.span.on(each.collect())
        });
        let mut hosts = |listed: &Option<At<_>>| listed.as_ref().map(|it| it.span.on(self.resolver.hosts(it).into()));
        let (domains, sites) = (hosts(&written.domains), hosts(&written.sites));
        let currency = written.currency.as_ref().and_then(|it| Some(it.span.on(self.resolver.currency(it)?.into())));
        let keys = [
            ("enum", choices, LISTABLE),
            ("const", key(&written.constant), LISTABLE),
            ("minLength", key(&written.min_length), TEXT),
            ("maxLength", key(&written.max_length), TEXT),
            ("pattern", key(&written.pattern), TEXT),
            ("format", key(&written.format), TEXT),
            ("domains", domains, &["string"]),
            ("sites", sites, &["string"]),
            ("links", key(&written.links), &["string"]),
            ("minimum", bound(&written.minimum), MEASURED),
            ("maximum", bound(&written.maximum), MEASURED),
            ("exclusiveMinimum", bound(&written.above), MEASURED),
            ("exclusiveMaximum", bound(&written.below), MEASURED),
            ("multipleOf", key(&written.multiple_of), &["integer", "number"]),
            ("currency", currency, &["money"]),
            ("minItems", key(&written.min_items), &["array"]),
            ("maxItems", key(&written.max_items), &["array"]),
            ("uniqueItems", key(&written.unique_items), &["array"]),
        ];
        let (mut keywords, errors) = (JsonObject::new(), self.resolver.diagnostics.errors());
        for (keyword, value, types) in keys.into_iter().filter_map(|(keyword, it, types)| Some((keyword, it?, types))) {
            if value.is_null() || self.applies(keyword, value.span, types, kind) {
                self.check(keyword, &value, kind, &keywords);
                keywords.insert(keyword.to_owned(), value.value);
            }
        }
        self.nested(written, ty, &mut keywords);
        if keywords.is_empty() && errors == self.resolver.diagnostics.errors() {
            self.empty(span, "give it a constraint, such as `maximum` or `enum`");
        }
        keywords.extend(written.optional.then(|| ("optional".to_owned(), true.into())));
        keywords.into()
    }

    fn nested(&mut self, written: &Condition, ty: &Type, keywords: &mut JsonObject) {
        let ty = self.server.underlying(ty);
        if let Some(each) = written.items.as_ref().filter(|it| self.applies("items", it.span, &["array"], &ty.kind)) {
            let item = if let Kind::Array(item) = &ty.kind { item } else { ty };
            keywords.insert("items".to_owned(), self.condition(each, each.span, item));
        }
        for (name, condition) in written.properties.iter().flat_map(|fields| &fields.0) {
            let Some(field) = self.field(ty, name, "field") else { continue };
            let condition = self.condition(condition, condition.span, &field);
            keywords.entry("properties").or_insert(json!({}))[name.as_str()] = condition;
        }
        if let Some(branches) = &written.any_of {
            keywords.insert("anyOf".to_owned(), branches.iter().map(|it| self.condition(it, it.span, ty)).collect());
        }
        if let Some(negated) = &written.not {
            self.negations += 1;
            keywords.insert("not".to_owned(), self.condition(negated, negated.span, ty));
            self.negations -= 1;
        }
    }

    fn applies(&mut self, keyword: &str, span: Span, types: &[&str], kind: &Kind) -> bool {
        let applies = types.contains(&kind.word()) || OPEN.contains(&kind.word());
        if !applies {
            let help = match kind {
                Kind::Untrusted { .. } => "what a third party wrote cannot make a call routine".to_owned(),
                Kind::Array(_) => format!("for each item, write `items: {{{keyword}: …}}`"),
                _ => format!("it is for {}", crate::compile::text::quoted(types)),
            };
            let message = format!("`{keyword}` does not apply to `{}`", kind.word());
            self.resolver.diagnostics.error("misplaced-key", span, message).help(help);
        }
        applies
    }

    fn check(&mut self, keyword: &str, value: &At<Value>, kind: &Kind, earlier: &JsonObject) {
        let listed = value.as_array().map_or(std::slice::from_ref(&value.value), Vec::as_slice);
        let can_be = |value: &&Value| match (kind, value) {
            (_, Value::Null) | (Kind::Json | Kind::AnyOf(_), _) => true,
            (Kind::Enum(values), _) => values.iter().any(|it| *value == it),
            (Kind::Integer | Kind::Number, _) => value.is_number(),
            (Kind::Boolean, _) => value.is_boolean(),
            _ => value.is_string(),
        };
        let fault = match keyword {
            "enum" | "const" => listed.iter().find(|it| !can_be(it)).map(|it| format!("the value is never {it}")),
            "links" if **value == true => Some("any text fits `links: true`; write `false`, or remove it".to_owned()),
            "domains" | "sites" | "links" if self.negations > 0 => Some(format!(
                "`{keyword}` cannot be negated, since an address has many spellings; list those that are allowed"
            )),
            _ if value.is_string() && keyword.ends_with("imum") => {
                matches!(kind, Kind::Integer | Kind::Number).then(|| "only `money` is bounded by an amount".to_owned())
            }
            _ => {
                self.resolver.is_sound(keyword, value, kind, earlier);
                None
            }
        };
        fault.into_iter().for_each(|fault| _ = self.resolver.diagnostics.error("bad-value", value.span, fault));
    }

    fn empty(&mut self, span: Span, help: &str) {
        self.resolver.diagnostics.error("missing-key", span, "this sets no bound on what is routine").help(help);
    }
}
