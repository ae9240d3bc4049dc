//! A workflow: collect, hand the model a prompt and store its answer, then report.

mod desk;

use std::collections::BTreeMap;

pub use desk::Desk;
use desk::plain;
use digest_tools::*;
use mcp_runtime::{Block, Error, Read, Reply, Result, Write, mcp_tool};

const MAX_SOURCES: usize = 20;

#[derive(Default)]
pub struct App(pub Desk);

#[mcp_tool]
impl App {
    async fn collect(&self, cx: Write<'_>, input: CollectSources) -> Result<CollectSourcesOutput> {
        let unfit = |reason| Error::invalid_argument("folder", reason);
        let mut names = cx.root()?.list(&input.folder).map_err(|_| unfit("there is no such folder"))?;
        names.retain(|name| name.ends_with(".txt") || name.ends_with(".md"));
        if !(1..=MAX_SOURCES).contains(&names.len()) {
            return Err(unfit("it must hold from 1 to 20 .txt or .md files"));
        }
        let mut sources = BTreeMap::new();
        for (name, done) in names.iter().zip(1..) {
            if cx.is_cancelled() {
                return Err(Error::cancelled());
            }
            let text = cx.root()?.read_to_string(&format!("{}/{name}", input.folder).into());
            sources.insert(name.clone(), text.map_err(|_| unfit("one of its files is not UTF-8 text"))?);
            cx.progress(done, names.len() as u64, "Reading");
        }
        self.0.begin(sources);
        Ok(CollectSourcesOutput { count: names.len() as i64 })
    }

    async fn prompt(&self, _: GetSummaryPrompt) -> Result<GetSummaryPromptOutput> {
        let sources: Vec<_> = self.0.work().sources.into_values().map(Into::into).collect();
        if sources.is_empty() {
            return Err(GetSummaryPromptError::PrerequisitesNotMet.into());
        }
        Ok(GetSummaryPromptOutput { prompt: "Summarise these sources in one paragraph.".to_owned(), sources })
    }

    async fn store(&self, input: StoreSummary) -> Result<(), StoreSummaryError> {
        self.0.summarise(input.summary).then_some(()).ok_or(StoreSummaryError::PrerequisitesNotMet)
    }

    async fn show(&self, cx: Read<'_>, _: ShowDigest) -> Result<Reply<ShowDigestOutput>> {
        let work = self.0.work();
        let summary = work.summary.ok_or(ShowDigestError::PrerequisitesNotMet)?;
        let title = if cx.can_ask() { cx.ask::<Heading>()?.accepted()?.title } else { "Digest".to_owned() };
        let page = Block::markdown(format!("# {}\n\n{}\n", plain(&title), plain(&summary)));
        Ok(Reply::new(ShowDigestOutput { title, summary, sources: work.sources.len() as i64 }).block(page))
    }

    async fn source(&self, input: Source) -> Result<SourceOutput> {
        let text = self.0.work().sources.remove(&input.name);
        Ok(SourceOutput { text: text.ok_or_else(|| Error::invalid_argument("name", "it was not collected"))?.into() })
    }

    async fn source_names(&self, input: SourceCompletion) -> Result<Vec<String>> {
        Ok(self.0.work().sources.into_keys().filter(|name| name.starts_with(&input.typed)).collect())
    }
}
