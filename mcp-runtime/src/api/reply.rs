use super::{Block, NextStep, Result, Tool};

/// A result with more to say. A handler that has no more returns the result alone.
pub struct Reply<T> {
    pub(crate) value: T,
    pub(crate) next: Option<NextStep>,
    pub(crate) blocks: Vec<Block>,
}

impl<T> Reply<T> {
    /// Just the result.
    pub fn new(value: T) -> Self {
        Self { value, next: None, blocks: Vec::new() }
    }

    /// Adds content after the result's JSON, of a kind that the tool's `blocks` lists. A replay has none.
    #[must_use]
    pub fn block(mut self, block: impl Into<Block>) -> Self {
        self.blocks.push(block.into());
        self
    }

    /// Suggests this call instead of the spec's `next`.
    #[must_use]
    pub fn next(self, next: NextStep) -> Self {
        Self { next: Some(next), ..self }
    }
}

impl<T> From<T> for Reply<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl NextStep {
    /// A call of the tool whose input this is.
    pub fn new<T: Tool>(input: T) -> Result<Self> {
        let arguments = serde_json::from_value(serde_json::to_value(input)?)?;
        Ok(Self { tool: T::NAME.to_owned(), arguments, hint: None })
    }

    /// Says when to make the call, or which arguments to add.
    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
