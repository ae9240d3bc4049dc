//! How an operation pages, by the names of its parameters, its fields and its headers.

use heck::ToSnakeCase;
use serde_json::{Value, json};

use crate::{
    compile::{
        layers::{
            machine::{Machine, OTHERS, fields, is_required, type_name},
            request::Request,
        },
        yaml::Node,
    },
    emit::present,
};

/// Parameters, as `word` spells them.
const SIZES: &str =
    "limit perpage pagesize pagelimit pagelen maxresults maxitems maxcount maxpagesize itemsperpage resultsperpage";
const MAYBE_SIZES: &str = "size count top take first max";
const SAID_OF_SIZES: &str = "pag,result,item,record,return,number of,how many,limit,first n";
const PAGES: &str = "page pagenumber pagenum pageno pageindex currentpage";
const OFFSETS: &str = "offset skip pageoffset startat startindex";
const CURSORS: &str = "cursor pagetoken nexttoken nextpagetoken nextcursor pagecursor startcursor continuationtoken paginationtoken continuation continue marker \
    bookmark after pageafter next nextpage skiptoken";
const LAST_IDS: &str = "startingafter startafter afterid sinceid after";
const BACKWARDS: &str = "endingbefore endbefore beforeid pagebefore";

/// Fields and headers.
const LISTS: &str = "data items results result records values value entries hits edges nodes content elements list rows objects resources";
const NO_LISTS: &str = "errors warnings messages links included facets";
const TOTALS: &str = "total totalcount totalitems totalresults totalrecords totalelements totalentries totalsize totalhits odatacount xtotal xtotalcount";
const MORES: &str = "hasmore more hasnext hasnextpage moreavailable istruncated xhasmore";
const NEXTS: &str = "nextcursor nextpagetoken nexttoken nextpagecursor nextmarker nextafter endcursor continuationtoken continuation continue lastid next nextpage \
    xnextcursor xnextpage xnextpagetoken xcontinuationtoken";
const NEXT_LINKS: &str = "nextpageurl nextpageuri nexturl nexturi nextlink nextpagelink nexthref odatanextlink";

/// An envelope with more fields than these that say nothing of pages is a record in its own right.
const MOST_OTHER_FIELDS: usize = 4;
const OF_PAGES: [&str; 14] = [
    "page", "next", "prev", "total", "count", "cursor", "more", "limit", "offset", "meta", "link", "start", "end", "ur",
];

pub enum Pages {
    One,
    /// There are signs of pages, but too few to follow them.
    Unknown,
    /// The `result` and `paging` of a binding, and the `arguments` that they replace.
    Known(Value),
}

struct Parameter<'a> {
    argument: &'a str,
    wire: &'a str,
    field: &'a Node,
}

/// `headers` are those that the document lists for a success.
pub fn infer(machine: &Machine, operation: &Node, headers: &[&str]) -> Pages {
    let (Some(request), Some(output)) = (Request::of(operation), operation.get("output")) else { return Pages::One };
    let parameters = operation.get("input").into_iter().flat_map(fields).filter_map(|(argument, field)| {
        let (place, wire) = request.place(argument);
        (place == request.usual_place()).then_some(Parameter { argument, wire, field })
    });
    let (parameters, document) = (parameters.collect::<Vec<_>>(), machine.document(output));
    let list = list(machine, document, request.call().1, 2);
    let mut places: Vec<_> = headers.iter().map(|name| format!("header {name}")).collect();
    scalars(machine, document, "", &mut places);
    let is_paged = |it: &Parameter<'_>| [SIZES, PAGES, OFFSETS, CURSORS].iter().any(|names| is_among(it.wire, names));
    let has_signs = parameters.iter().any(is_paged) || place(&places, NEXT_LINKS).is_some() && list.is_some();
    let known = list.and_then(|(path, records)| {
        let last_id =
            machine.find(records, "id").first().map(|_| format!("{path}.-1.id").trim_start_matches('.').to_owned());
        let (paging, replaced) = paging(&parameters, &places, last_id)?;
        Some(present([
            ("result", Some(path).filter(|it| !it.is_empty()).into()),
            ("paging", paging),
            ("arguments", replaced.into()),
        ]))
    });
    match known {
        Some(known) => Pages::Known(known),
        None if has_signs => Pages::Unknown,
        None => Pages::One,
    }
}

fn paging<'a>(
    parameters: &[Parameter<'a>],
    places: &[String],
    last_id: Option<String>,
) -> Option<(Value, Vec<&'a str>)> {
    let named = |names: &str, fits: &dyn Fn(&Parameter<'_>) -> bool| {
        names.split(' ').find_map(|name| parameters.iter().find(|it| word(it.wire) == name && fits(it)))
    };
    let (link, next) = (place(places, NEXT_LINKS), place(places, NEXTS));
    let is_token = |it: &Parameter<'_>| !it.is_number() && next.is_some() && !it.says("number");
    let cursor = named(CURSORS, &|it| !it.is_time()).or(named("page offset", &is_token));
    let counts_pages = |it: &Parameter<'_>| it.says("page number") || it.says("page index");
    let page = named(PAGES, &|it| !is_token(it)).or(named(OFFSETS, &counts_pages));
    let offset = named(OFFSETS, &|it| !is_token(it) && it.first() != Some(1));
    let offset = offset
        .or(named("start from", &|it| it.is_number() && ["offset", "index", "skip"].iter().any(|word| it.says(word))));
    let (after, has_link) = (
        named(LAST_IDS, &|it| !it.is_time() && (it.wire != "after" || it.says(" id"))),
        place(places, "link").is_some_and(|it| it.starts_with("header ")),
    );
    // A field with the parameter's own name may only repeat it, so that comes last.
    let echo = cursor.and_then(|cursor| place(places, &format!("{} after cursor", word(cursor.wire))));
    let may_hold_cursor =
        |place: &String| ["next", "cursor", "token", "marker"].iter().any(|it| word(place).contains(it));
    let mut paging = match (cursor, next, link) {
        (Some(_), _, Some(link)) => json!({"link": true, "next": link}),
        (Some(cursor), Some(next), _) => json!({"cursor": cursor.wire, "next": next}),
        (Some(_), ..) if has_link => json!({"link": true}),
        _ if let Some((after, id)) = after.zip(last_id).filter(|_| echo.is_none() && page.is_none()) => {
            json!({"cursor": after.wire, "next": id})
        }
        (Some(cursor), ..) if let Some(echo) = echo => json!({"cursor": cursor.wire, "next": echo}),
        _ if let Some(page) = page => present([
            ("page", page.wire.into()),
            ("first", page.first().filter(|it| *it == 0).into()),
            ("next", link.or(next).into()),
        ]),
        _ if let Some(offset) = offset => present([("offset", offset.wire.into()), ("next", link.or(next).into())]),
        (None, _, Some(link)) => json!({"link": true, "next": link}),
        // Where no field can hold the cursor, a header must.
        _ if has_link || cursor.is_some() && !places.iter().any(may_hold_cursor) => json!({"link": true}),
        (None, Some(next), _) => json!({"cursor": named("from start since", &|it| !it.is_time())?.wire, "next": next}),
        _ => return None,
    };
    let counts = |it: &Parameter<'_>| it.is_number() || it.says("number");
    let is_of_pages = |it: &Parameter<'_>| it.is_undescribed() || SAID_OF_SIZES.split(',').any(|words| it.says(words));
    let size = named(SIZES, &counts).or(named(MAYBE_SIZES, &|it| counts(it) && is_of_pages(it)));
    let takes_any_size = |it: &&Parameter<'_>| {
        it.bound("maximum").is_none_or(|most| most >= 100)
            && it.bound("minimum").is_none_or(|it| it <= 1)
            && it.field.get("enum").is_none()
    };
    let others = [
        ("size", size.filter(takes_any_size).map(|it| it.wire)),
        ("more", place(places, MORES)),
        ("total", place(places, TOTALS)),
    ];
    others.into_iter().filter_map(|(key, it)| Some((key, it?))).for_each(|(key, it)| paging[key] = it.into());
    let is_named = |it: &Parameter<'_>, keys: &[&str]| keys.iter().any(|key| paging[key] == it.wire);
    let is_replaced = |it: &&Parameter<'_>| {
        [cursor, page, offset, after, size].iter().flatten().any(|other| other.wire == it.wire)
            || is_named(it, &["cursor"])
            || is_among(it.wire, BACKWARDS)
            || it.wire == "before" && paging["cursor"] == "after"
            || ["limit", "cursor"].contains(&it.argument)
    };
    let replaced: Vec<_> = parameters.iter().filter(is_replaced).collect();
    // The first page is asked for with no cursor and no offset.
    let is_sent = replaced.iter().all(|it| !is_required(it.field) || is_named(it, &["page", "size"]));
    is_sent.then(|| (paging, replaced.iter().map(|it| it.argument).collect()))
}

impl Parameter<'_> {
    fn is_number(&self) -> bool {
        matches!(type_name(self.field), Some("integer" | "number"))
    }

    fn says(&self, words: &str) -> bool {
        self.field.text_of("description").is_some_and(|text| text.to_lowercase().replace('-', " ").contains(words))
    }

    fn is_undescribed(&self) -> bool {
        self.field.text_of("description").is_none_or(|text| text.starts_with("Default"))
    }

    fn is_time(&self) -> bool {
        self.field.text_of("format").is_some_and(|it| it.starts_with("date"))
            || ["timestamp", "date"].iter().any(|it| self.says(it) && !self.says("cursor"))
    }

    fn bound(&self, key: &str) -> Option<i64> {
        self.field.text_of(key)?.parse().ok()
    }

    /// Where it begins to count. To start too low repeats a page, and to start too high would skip one.
    fn first(&self) -> Option<i64> {
        let phrases = "default: #.,# based,# indexed,(#..,first page is #,starts at #,start at #,starting at #,\
            starts from #,starting from #,begins at #";
        let says = |number: &&str| phrases.split(',').any(|it| self.says(&it.replace('#', number)));
        let said = [(1, ["1", "one"]), (0, ["0", "zero"])].into_iter().find(|(_, numbers)| numbers.iter().any(says));
        said.map(|it| it.0).or(self.bound("minimum"))
    }
}

/// The path of the list of records within `holder`, and their type.
fn list<'a>(machine: &'a Machine, holder: &'a Node, url_path: &str, depth: usize) -> Option<(String, &'a Node)> {
    if let Some(records) = machine.items(holder) {
        return Some((String::new(), records));
    }
    let [object] = machine.forms(holder)[..] else { return None };
    let is_other = |(name, field): &(&str, &Node)| {
        machine.items(field).is_none() && !OF_PAGES.iter().any(|it| word(name).contains(it))
    };
    if depth == 0 || fields(object).filter(is_other).count() > MOST_OTHER_FIELDS {
        return None;
    }
    let inner = fields(object).filter(|(name, _)| *name != OTHERS).filter_map(|(name, field)| {
        let is_named = is_among(name, LISTS) || url_path.split(['/', '.']).any(|step| word(step) == word(name));
        let (path, records) =
            list(machine, field, url_path, depth - 1).filter(|_| is_named || !is_among(name, NO_LISTS))?;
        let rank = (path.is_empty(), is_named, !machine.objects(records).is_empty());
        Some((rank, format!("{name}.{path}").trim_end_matches('.').to_owned(), records))
    });
    let mut inner: Vec<_> = inner.collect();
    inner.sort_by_key(|(rank, ..)| *rank);
    let (rank, path, records) = inner.pop()?;
    inner.last().is_none_or(|(other, ..)| *other < rank).then_some((path, records))
}

/// The paths of the single values in `holder`, outside any list. Those near the top come first.
fn scalars(machine: &Machine, holder: &Node, prefix: &str, paths: &mut Vec<String>) {
    let (inner, own): (Vec<_>, Vec<_>) = machine
        .forms(holder)
        .into_iter()
        .flat_map(fields)
        .filter(|(_, field)| machine.items(field).is_none())
        .partition(|(_, field)| !machine.objects(field).is_empty());
    paths.extend(own.iter().map(|(name, _)| format!("{prefix}{name}")));
    for (name, field) in inner.into_iter().filter(|_| prefix.matches('.').count() < 2) {
        scalars(machine, field, &format!("{prefix}{name}."), paths);
    }
}

/// The place whose last step, or whose last two, spell one of `names`.
fn place<'p>(places: &'p [String], names: &str) -> Option<&'p str> {
    let spells = |place: &str, name: &str| {
        let steps: Vec<_> = place.trim_start_matches("header ").rsplit('.').map(word).collect();
        // `links.next` is an address.
        let outer = steps.get(1).map_or("", String::as_str);
        let last = if outer == "links" && steps[0] == "next" { "nextlink" } else { &steps[0] };
        (last == name && !["prev", "previous", "self", "first", "last"].contains(&outer))
            || format!("{outer}{last}") == name
    };
    names.split(' ').find_map(|name| places.iter().find(|place| spells(place, name))).map(String::as_str)
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|it| it == word(name))
}

/// `page[size]`, `PageSize` and `page_size` are one word.
fn word(name: &str) -> String {
    name.to_snake_case().replace('_', "")
}
