//! Joins a spec's contracts to an app's handlers.

use std::{marker::PhantomData, sync::Arc};

use super::{Callers, Content, Entity, OneStepTool, Setup, Storage, ToolOf, TwoStepTool, erased};
use crate::{
    Builder, Execute, Handler, Records,
    pipeline::{Kind, Registry, Steps},
};

/// What a generated `server` function fills in.
pub struct Wiring<A> {
    registry: Registry,
    app: PhantomData<A>,
}

impl<A: Send + Sync + 'static> Wiring<A> {
    /// `manifest` is the text of `manifest.json`.
    pub fn new<S: Setup<A>>(app: A, manifest: &'static str) -> Self {
        let app = Arc::new(app);
        let (authority, database) = (S::Callers::authority(&app), S::Storage::database(&app));
        Self { registry: Registry::new(app, manifest, authority, database), app: PhantomData }
    }

    /// An entity with fields.
    pub fn entity<E: Entity<Server: Setup<A>>>(&mut self)
    where
        A: Records<E>,
    {
        self.registry.loaders.insert(E::NAME, erased::load::<A, E>);
    }

    /// A read or a silent write.
    pub fn tool<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.registry.add(Kind::Tool, T::NAME, T::CONTRACT, Steps::One(erased::handle::<A, T>));
    }

    /// A resource, or a template of them.
    pub fn resource<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.registry.add(Kind::Resource, T::NAME, T::CONTRACT, Steps::One(erased::handle::<A, T>));
    }

    /// A prompt.
    pub fn prompt<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.registry.add(Kind::Prompt, T::NAME, T::CONTRACT, Steps::One(erased::handle::<A, T>));
    }

    /// A resource whose text is in its contract.
    pub fn written_resource(&mut self, name: &'static str, contract: &'static str) {
        self.registry.add(Kind::Resource, name, contract, Steps::Written);
    }

    /// A prompt whose text is in its contract.
    pub fn written_prompt(&mut self, name: &'static str, contract: &'static str) {
        self.registry.add(Kind::Prompt, name, contract, Steps::Written);
    }

    /// A tool that only prepares, for `confirm_action` to execute.
    pub fn confirmed_tool<T: ToolOf<A, Steps: TwoStepTool<T>>>(&mut self)
    where
        A: Execute<T>,
    {
        let prepare = <A::Content as Content<A, T>>::prepare;
        self.registry.add(Kind::Tool, T::NAME, T::CONTRACT, Steps::Two { prepare, execute: erased::execute::<A, T> });
    }

    /// The filter of a batch tool, or the completion of a resource or prompt.
    pub fn helper<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.registry.helpers.insert(T::NAME, erased::handle::<A, T>);
    }

    /// The built-in `confirm_action`.
    pub fn confirm_action(&mut self, contract: &'static str) {
        self.registry.add(Kind::Tool, "confirm_action", contract, Steps::ConfirmAction);
    }

    /// The built-in `list_recent_changes`.
    pub fn list_recent_changes(&mut self, contract: &'static str) {
        self.registry.add(Kind::Tool, "list_recent_changes", contract, Steps::ListRecentChanges);
    }

    /// The server, ready to configure and start.
    pub fn finish(self) -> Builder {
        Builder::new(self.registry)
    }
}
