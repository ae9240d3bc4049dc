//! The handlers of `specs/conformance.yaml`.

#![allow(deprecated, reason = "the suite tests sampling, roots and logging")]

use std::{fmt::Debug, process::ExitCode, time::Duration};

use conformance_tools::*;
use mcp_runtime::{Block, Contents, Messages, Read, Reply, Result, mcp_tool};
use tokio::time::sleep;

/// Only how such files begin.
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const WAV: &[u8] = b"RIFF\x04\0\0\0WAVE";

const PAUSE: Duration = Duration::from_millis(50);

fn main() -> ExitCode {
    server(App).allow_anonymous().main()
}

struct App;

fn said(what: impl Debug) -> Result<Said> {
    Ok(Said { text: format!("{what:?}") })
}

fn embedded(uri: &str) -> Block {
    Block::resource(uri, Contents::from("Embedded text.").mime_type("text/plain"))
}

#[mcp_tool]
impl App {
    async fn text(&self, _: TestSimpleText) -> Result<Said> {
        said("Something.")
    }

    async fn image(&self, _: TestImageContent) -> Result<Reply<Said>> {
        Ok(Reply::new(said("A picture.")?).block(Block::image(PNG, "image/png")))
    }

    async fn audio(&self, _: TestAudioContent) -> Result<Reply<Said>> {
        Ok(Reply::new(said("A sound.")?).block(Block::audio(WAV, "audio/wav")))
    }

    async fn resource(&self, _: TestEmbeddedResource) -> Result<Reply<Said>> {
        Ok(Reply::new(said("A resource.")?).block(embedded("test://embedded-resource")))
    }

    async fn mixed(&self, _: TestMultipleContentTypes) -> Result<Reply<Said>> {
        Ok(Reply::new(said("Both.")?).block(Block::image(PNG, "image/png")).block(embedded("test://mixed")))
    }

    async fn fail(&self, _: TestErrorHandling) -> Result<Said> {
        Err(ToolError::AskedToFail.into())
    }

    async fn progress(&self, cx: Read<'_>, _: TestToolWithProgress) -> Result<Said> {
        for done in [0, 50, 100] {
            cx.progress(done, 100, "Working");
            sleep(PAUSE).await;
        }
        said("Done.")
    }

    async fn log_thrice(&self, cx: Read<'_>, _: TestToolWithLogging) -> Result<Said> {
        for line in ["Begun", "Half way", "Done"] {
            cx.log(tracing::Level::INFO, line);
            sleep(PAUSE).await;
        }
        said("Logged.")
    }

    async fn log_once(&self, cx: Read<'_>, _: TestLoggingTool) -> Result<Said> {
        cx.log(tracing::Level::INFO, "A line");
        said("Logged.")
    }

    async fn routed(&self, input: TestRoutedCall) -> Result<Said> {
        said(input.region)
    }

    async fn sample(&self, cx: Read<'_>, input: TestSampling) -> Result<Said> {
        said(cx.sample(&input.prompt, 100)?)
    }

    async fn need_sampling(&self, cx: Read<'_>, _: TestMissingCapability) -> Result<Said> {
        said(cx.sample("Say anything.", 100)?)
    }

    async fn ask(&self, cx: Read<'_>, input: TestElicitation) -> Result<Said> {
        said(cx.ask_about::<Account>(&input.message)?)
    }

    async fn ask_with_defaults(&self, cx: Read<'_>, _: TestElicitationSep1034Defaults) -> Result<Said> {
        said(cx.ask::<Defaults>()?)
    }

    async fn ask_with_choices(&self, cx: Read<'_>, _: TestElicitationSep1330Enums) -> Result<Said> {
        said(cx.ask::<Choices>()?)
    }

    async fn report_and_ask(&self, cx: Read<'_>, _: TestStreamingElicitation) -> Result<Said> {
        cx.progress(1, None, "About to ask");
        said(cx.ask::<Consent>()?)
    }

    async fn greet(&self, cx: Read<'_>, _: TestInputRequiredResultElicitation) -> Result<Said> {
        said(format_args!("Hello, {}!", cx.ask::<UserName>()?.accepted()?.name))
    }

    async fn quiz(&self, cx: Read<'_>, _: TestInputRequiredResultSampling) -> Result<Said> {
        said(cx.sample("What is the capital of France?", 100)?)
    }

    async fn roots(&self, cx: Read<'_>, _: TestInputRequiredResultListRoots) -> Result<Said> {
        said(cx.roots()?)
    }

    async fn with_state(&self, cx: Read<'_>, _: TestInputRequiredResultRequestState) -> Result<Said> {
        said(("state-ok", cx.ask::<Consent>()?))
    }

    async fn with_sealed_state(&self, cx: Read<'_>, _: TestInputRequiredResultTamperedState) -> Result<Said> {
        said(cx.ask::<Consent>()?)
    }

    async fn at_once(&self, cx: Read<'_>, _: TestInputRequiredResultMultipleInputs) -> Result<Said> {
        let (name, greeting, roots) = (cx.ask::<UserName>(), cx.sample("Make up a greeting.", 50), cx.roots());
        said((name?, greeting?, roots?))
    }

    async fn in_turn(&self, cx: Read<'_>, _: TestInputRequiredResultMultiRound) -> Result<Said> {
        said((cx.ask::<UserName>()?, cx.ask::<Colour>()?))
    }

    async fn whoever_can(&self, cx: Read<'_>, _: TestInputRequiredResultCapabilities) -> Result<Said> {
        if cx.can_ask() { said(cx.ask::<UserName>()?) } else { said(cx.sample("Make up a name.", 10)?) }
    }

    async fn binary(&self, _: StaticBinary) -> Result<Contents> {
        Ok(PNG.to_vec().into())
    }

    async fn data(&self, input: TemplateData) -> Result<TemplateDataOutput> {
        Ok(TemplateDataOutput { id: input.id })
    }

    async fn complete(&self, input: TestPromptWithArgumentsCompletion) -> Result<Vec<String>> {
        Ok(["paris", "park", "test"]
            .into_iter()
            .filter(|word| word.starts_with(&input.typed))
            .map(Into::into)
            .collect())
    }

    async fn prompt_with_resource(&self, input: TestPromptWithEmbeddedResource) -> Result<Messages> {
        Ok(Messages::new().user(embedded(&input.resource_uri)).user("Read the resource above."))
    }

    async fn prompt_with_image(&self, _: TestPromptWithImage) -> Result<Messages> {
        Ok(Messages::new().user(Block::image(PNG, "image/png")).user("Describe the picture above."))
    }

    async fn prompt_that_asks(&self, cx: Read<'_>, _: TestInputRequiredResultPrompt) -> Result<Messages> {
        Ok(Messages::new().user(cx.ask::<Background>()?.accepted()?.context))
    }
}
