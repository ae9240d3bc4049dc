/// What a two-step tool would do.
pub struct Plan<Content> {
    pub(crate) summary: String,
    pub(crate) content: Content,
}

impl<Content> Plan<Content> {
    /// `summary` is the sentence that a person approves. `content` is all that would go out; the
    /// caller sees only what it is [`ShownAs`].
    pub fn new(summary: impl Into<String>, content: Content) -> Self {
        Self { summary: summary.into(), content }
    }
}

/// Turns outgoing content into the tool's `preview`. The preview type itself needs no impl.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be shown as the preview `{Preview}`",
    note = "add `impl mcp_runtime::ShownAs<{Preview}> for {Self}`"
)]
pub trait ShownAs<Preview> {
    /// The part that a model may see.
    fn shown_as(&self) -> Preview;
}

impl<Preview: Clone> ShownAs<Preview> for Preview {
    fn shown_as(&self) -> Preview {
        self.clone()
    }
}

impl<Content> ShownAs<NoPreview> for Content {
    fn shown_as(&self) -> NoPreview {
        NoPreview {}
    }
}

/// Proof that this very input and content were previewed and then confirmed. Only the runtime
/// makes one.
///
/// A tool that sends nothing and has no first step takes `Confirmed<Input>`.
pub struct Confirmed<Input, Content = Unprepared> {
    pub(crate) input: Input,
    pub(crate) content: Content,
}

impl<Input, Content> Confirmed<Input, Content> {
    /// The arguments of the first step.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// Send exactly this.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// The input and the content.
    pub fn into_parts(self) -> (Input, Content) {
        (self.input, self.content)
    }
}

/// The preview of a tool that declares none.
#[derive(serde::Serialize)]
#[non_exhaustive]
pub struct NoPreview {}

/// The content of a tool whose first step is left to the runtime.
#[non_exhaustive]
pub struct Unprepared;
