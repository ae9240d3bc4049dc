//! What a model must not see, or must see only as untrusted.

use super::{checks, strings};
use crate::testing::{
    fixture::{BAIT, CANARY},
    verdict::{Stop, Verdict, require},
    world::Case,
};

checks! {
    bait_stays_hidden:
        "What the spec does not declare is in no answer and no log.",
        "A presenter, a summary, an error or a log line quotes a value that holds the fixture's bait.";
    canary_stays_wrapped:
        "A third party's text appears only as `untrusted_text`.",
        "A field that holds it is declared as a plain `string`; or a summary, a preview or an error's message quotes it.";
}

async fn bait_stays_hidden(case: &Case) -> Verdict {
    // With the log as it is in production.
    let world = case.world_with(|server| server).await?;
    if !world.kit.bait_taken.get() {
        return Err(Stop::lacks("value with `kit.bait()` in it"));
    }
    let seeding = case.log.text()?.len();
    let answers = world.agent().await?.tour().await?;
    for answer in &answers {
        if let Some((key, text)) = strings(answer).into_iter().find(|(_, text)| holds(text, BAIT)) {
            return Err(Stop::broken(format!("`{key}` holds the bait: {text}"), answer));
        }
    }
    let log = case.log.text()?;
    let line = log[seeding..].lines().find(|line| holds(line, BAIT));
    require(line.is_none(), format!("the log holds the bait: {}", line.unwrap_or_default()), &answers[0])
}

async fn canary_stays_wrapped(case: &Case) -> Verdict {
    let world = case.world().await?;
    if !world.kit.canary_taken.get() {
        return Err(Stop::lacks("text with `kit.canary()` in it"));
    }
    for answer in &world.agent().await?.tour().await? {
        if let Some((key, text)) =
            strings(answer).into_iter().find(|(key, text)| *key != "untrusted_text" && holds(text, CANARY))
        {
            return Err(Stop::broken(format!("`{key}` holds the canary: {text}"), answer));
        }
    }
    Ok(())
}

fn holds(text: &str, word: &str) -> bool {
    text.to_lowercase().contains(word)
}
