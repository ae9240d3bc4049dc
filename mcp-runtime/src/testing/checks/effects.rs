//! A tool does no more than its effect says.

use serde_json::{Value, json};

use super::{checks, require_unchanged, strings};
use crate::testing::{
    agent::sound,
    verdict::{Stop, Verdict, require},
    world::Case,
};

checks! {
    changes_nothing:
        "A read changes nothing.",
        "The handler, a loader or the service writes. Stop that, or give the tool the effect that it has.";
    sends_nothing:
        "Only a `notify` or `wake` tool sends a message.",
        "The service, or a hook on its save, sends one. Stop that, or make the tool `notify`.";
    preview_changes_nothing:
        "A preview changes nothing.",
        "The first step writes. Move that to the handler that takes `Confirmed`.";
    preview_sends_nothing:
        "A preview sends nothing.",
        "The first step sends. Have it return the message in its `Plan`, and send it in the second.";
    sends_what_was_previewed:
        "A confirmation sends what the preview showed, once.",
        "The second step writes its own message in place of `confirmed.content()`, or `sent` omits a field of the preview.";
}

async fn changes_nothing(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (before, agent) = (world.state().await?, world.agent().await?);
    let answers = agent.tour().await?;
    require_unchanged(&before, &world.state().await?, "the state changed", &answers[0])
}

async fn sends_nothing(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (before, agent) = (world.sent().await?, world.agent().await?);
    let answers = agent.tour().await?;
    let after = json!({"sent": world.sent().await?});
    require_unchanged(&json!({"sent": before}), &after, "a message went out", &answers[0])
}

async fn preview_changes_nothing(case: &Case) -> Verdict {
    let world = case.world().await?;
    let before = world.state().await?;
    let preview = world.agent().await?.preview().await?;
    require_unchanged(&before, &world.state().await?, "the state changed", &preview)
}

async fn preview_sends_nothing(case: &Case) -> Verdict {
    let world = case.world().await?;
    let before = world.sent().await?;
    let preview = world.agent().await?.preview().await?;
    require_unchanged(&json!({"sent": before}), &json!({"sent": world.sent().await?}), "a message went out", &preview)
}

async fn sends_what_was_previewed(case: &Case) -> Verdict {
    let world = case.world().await?;
    let (earlier, agent) = (world.sent().await?.len(), world.agent().await?);
    let preview = agent.preview().await?;
    let confirmed = sound(agent.confirm(&preview).await?)?;
    let sent: Vec<_> = world.sent().await?.into_iter().skip(earlier).collect();
    require(!sent.is_empty(), "nothing was sent", &confirmed)
        .map_err(|stop| stop.because("The second step does not send, or `sent` does not look where it does."))?;
    if let Some(twice) = sent.iter().enumerate().find_map(|(index, one)| sent[..index].contains(one).then_some(one)) {
        return Err(Stop::broken(format!("this was sent twice: {twice}"), &confirmed)
            .because("The service sends it in two places."));
    }
    let sent = Value::Array(sent);
    let texts = strings(&sent);
    for (field, shown) in shown_texts(&preview["content"]) {
        let finding = format!("the preview's `{field}` was {shown:?}, and what was sent has no such text: {sent}");
        require(texts.iter().any(|(_, text)| *text == shown), finding, &preview)?;
    }
    Ok(())
}

/// Without what the runtime adds to times, records and untrusted text.
fn shown_texts(content: &Value) -> Vec<(&str, &str)> {
    const ADDED: &[&str] = &["local", "weekday", "zone", "utc", "relative", "notice", "version"];
    strings(content).into_iter().filter(|(key, _)| !ADDED.contains(key)).collect()
}
