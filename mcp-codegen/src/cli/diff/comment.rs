//! A review as a pull request's comment: the verdict, the gravest change, and then each section.

use super::review::{self, Review, Section};
use crate::{
    cli::report::{
        Finding,
        markdown::{COMMENT_BYTES, code, inert},
    },
    compile::text::count,
};

/// Each section has at least its share, in hundredths, of the room. So many changes of one kind hide none of another.
const SHARES: [(Section, usize); 4] =
    [(Section::Powers, 45), (Section::Words, 40), (Section::Breaking, 10), (Section::Safe, 5)];

/// For the headings, and the lines that say what was left out.
const FRAME_BYTES: usize = 1000;
const SERVERS_LISTED: usize = 10;
const TOOLS_LISTED: usize = 20;
const LINES_SHOWN: usize = 30;
/// In a shorter text, a reader finds the new words unaided.
const LONG_TEXT_BYTES: usize = 80;

pub fn write(review: &Review<'_>, links: Option<&str>) -> String {
    let findings = review.findings();
    if findings.is_empty() {
        // The shipped workflow looks for this line.
        return "### No changes\n".to_owned();
    }
    let (head, foot) = (verdict(review, &findings), footer(review));
    let room = COMMENT_BYTES.saturating_sub(head.len() + foot.len() + FRAME_BYTES);
    let sections = SHARES.map(|(section, share)| {
        let mut bytes = 0;
        let own: Vec<_> = findings.iter().filter(|(of, _)| *of == section).map(|(_, finding)| finding).collect();
        let items = own.iter().map(|finding| item(finding, links)).take_while(|item| {
            bytes += item.len();
            bytes - item.len() <= room
        });
        (section, own.len(), items.collect::<Vec<_>>(), bytes.min(room * share / 100))
    });
    let mut spare = room - sections.iter().map(|(.., reserved)| reserved).sum::<usize>();
    let mut body = String::new();
    for (section, total, mut items, reserved) in sections.into_iter().filter(|(_, total, ..)| *total > 0) {
        spare += reserved;
        items.retain(|item| spare.checked_sub(item.len()).map(|left| spare = left).is_some());
        let mut list = items.concat();
        if items.len() < total {
            list += &format!(
                "- **{} did not fit here. The log of this job has them all.**\n",
                count(total - items.len(), "more change")
            );
        }
        let (initial, rest) = section.heading().split_at(1);
        body += &match section {
            Section::Safe => folded(&count(total, "safe change"), &list),
            _ => format!("\n#### {}{rest}\n\n{list}", initial.to_uppercase()),
        };
    }
    head + &body + &foot
}

fn verdict(review: &Review<'_>, findings: &[(Section, Finding)]) -> String {
    let risky = findings.iter().filter(|(section, _)| *section < Section::Breaking).count();
    let unowned = review.changed().filter_map(|of| Some(review::named(of, &review::unowned(of)?)));
    let unowned: Vec<_> = unowned.take(SERVERS_LISTED).collect();
    let risk = match risky {
        0 => "No risky changes".to_owned(),
        _ if review.is_accepted => format!("{}, accepted", count(risky, "risky change")),
        _ => format!("{} to review", count(risky, "risky change")),
    };
    let mut text = match (&unowned[..], risky == 0 || review.is_accepted) {
        ([], true) => format!("### ✅ {risk}\n"),
        ([], false) => format!("### ⚠️ {risk}\n"),
        _ if risky == 0 => "### ❌ Callers would break\n".to_owned(),
        _ => format!("### ❌ {risk}, and callers would break\n"),
    };
    if let Some((_, gravest)) = findings.first().filter(|(section, _)| *section != Section::Safe) {
        let words = new_words(gravest).map(|words| format!(": **{}**", code(words))).unwrap_or_default();
        text += &format!("\n**{}**: {}{words}\n", code(&gravest.subject), inert(&gravest.message));
    }
    unowned.iter().fold(text, |text, line| text + &format!("\n{}\n", inert(line)))
}

fn footer(review: &Review<'_>) -> String {
    let servers = review.changed().take(SERVERS_LISTED);
    let lines = servers.flat_map(|of| [review::summary(of), review::tokens(of)].map(|line| review::named(of, &line)));
    let mut text =
        folded("Versions and tokens", &lines.map(|line| format!("- {}\n", inert(&line))).collect::<String>());
    if let Some(id) = review.id.as_ref().filter(|_| review.awaits_acceptance()) {
        text += &format!(
            "\nTo accept exactly these risky changes, submit a review with this line:\n\n```\n/accept {id}\n```\n"
        );
    }
    text
}

fn folded(summary: &str, list: &str) -> String {
    format!("\n<details>\n<summary>{summary}</summary>\n\n{list}\n</details>\n")
}

fn item(finding: &Finding, links: Option<&str>) -> String {
    let mut text = format!("- {}: {} ({}", code(&finding.subject), inert(&finding.message), finding.rule);
    if let Some(place) = &finding.place {
        let (path, line) = (place.uri(), place.line);
        let start = links.map(|links| format!("{}/", links.trim_end_matches('/'))).unwrap_or_default();
        let name = place.file.rsplit(['/', '\\']).next().unwrap_or_default();
        text += &format!(", [{}]({start}{path}#L{line})", code(&format!("{name}:{line}")));
    }
    text += ")\n";
    let labels = if finding.before.is_some() { ["Before", "After"] } else { ["", "New"] };
    for (label, value) in labels.iter().zip([&finding.before, &finding.after]) {
        text.extend(value.iter().map(|value| quote(label, value)));
    }
    let is_long = finding.before.is_some() && finding.after.as_ref().is_some_and(|after| after.len() > LONG_TEXT_BYTES);
    let words = new_words(finding).filter(|&words| is_long && Some(words) != finding.after.as_deref());
    text.extend(words.map(|words| format!("  - New words: **{}**\n", code(words))));
    if !finding.reaches.is_empty() {
        let tools: Vec<_> = finding.reaches.iter().take(TOOLS_LISTED).map(|tool| code(tool)).collect();
        let more = finding.reaches.len() - tools.len();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        text += &format!("  - Reaches: {}{more}\n", tools.join(", "));
    }
    text.extend(finding.call.iter().map(|call| format!("  - Now fails: {}\n", code(&call.to_string()))));
    text
}

/// In code spans, which wrap. A block of code would scroll, and so hide the end of a long line.
fn quote(label: &str, text: &str) -> String {
    let lines: Vec<_> = text.split('\n').filter(|line| !line.trim().is_empty()).collect();
    if let [line] = lines[..] {
        return format!("  - {label}: {}\n", code(line));
    }
    let (shown, rest) = lines.split_at(lines.len().min(LINES_SHOWN));
    let rest = (!rest.is_empty()).then(|| code(&rest.join("\n")));
    let lines = shown.iter().map(|line| code(line)).chain(rest);
    lines.fold(format!("  - {label}:\n"), |text, line| format!("{text}    - {line}\n"))
}

/// The part of a text from its first changed word to its last.
fn new_words(finding: &Finding) -> Option<&str> {
    let after = finding.after.as_deref().filter(|_| finding.heading == Section::Words.heading())?;
    let [old, new] =
        [finding.before.as_deref().unwrap_or_default(), after].map(|text| text.split_inclusive([' ', '。']));
    let same = |(old, new): &(&str, &str)| old.trim_end() == new.trim_end();
    let start: usize = old.clone().zip(new.clone()).take_while(same).map(|(_, word)| word.len()).sum();
    let end: usize = old.rev().zip(new.rev()).take_while(same).map(|(_, word)| word.len()).sum();
    after.get(start..after.len() - end).map(str::trim).filter(|words| !words.is_empty())
}
