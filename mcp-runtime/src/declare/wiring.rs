//! Joins a spec's contracts to an app's handlers, and registers each pair.

use std::{collections::BTreeMap, marker::PhantomData, sync::Arc};

use mcp_contract::{CONFIRM_ACTION, Contract, Kind, LIST_RECENT_CHANGES};

use super::{
    Access, Callers, Content, Entity, Given, OneStepTool, Setup, Storage, ToolOf, TwoStepTool,
    erased::{self, Generated, GeneratedLoader, PrepareFn, RunFn, TypedLoader},
    traits::{Execute, Handler, Load, Records, Stored},
};
use crate::{
    api::{Loader, Mode, Signature, Steps, Takes},
    base::ServerError,
    engine::Registry,
    serve::Builder,
};

/// By name: the text of a contract, and its handler unless the tool is built in.
type Tools = BTreeMap<&'static str, (&'static str, Option<Generated>)>;

/// What a generated `server` function fills in. It cannot return an error, so a fault is told when the server starts.
pub struct Wiring<A> {
    app: Arc<A>,
    registry: Result<Registry, ServerError>,
    tools: Tools,
    /// Filters and completions, by the name of the tool that each belongs to.
    searches: BTreeMap<&'static str, RunFn>,
    /// The contracts of the tools that an upstream serves.
    #[cfg(feature = "upstream")]
    bound: Vec<&'static str>,
}

impl<A: Send + Sync + 'static> Wiring<A> {
    /// `manifest` is the text of `manifest.json`.
    pub fn new<S: Setup<A>>(app: A, manifest: &'static str) -> Self {
        let app = Arc::new(app);
        let manifest = serde_json::from_str(manifest).map_err(|error| unreadable("manifest.json", &error));
        let registry = manifest.map(Registry::new).and_then(|mut registry| {
            (registry.authority, registry.database) = (S::Callers::authority(&app), S::Storage::database(&app));
            match registry.authority.is_none() == registry.manifest.permissions.is_empty() {
                true => Ok(registry),
                false => Err(regenerate("the generated code and manifest.json disagree about `permissions`")),
            }
        });
        Self {
            app,
            registry,
            tools: BTreeMap::new(),
            searches: BTreeMap::new(),
            #[cfg(feature = "upstream")]
            bound: Vec::new(),
        }
    }

    /// An entity with fields.
    pub fn entity<E: Entity<Server: Setup<A>>>(&mut self)
    where
        A: Records<E>,
    {
        self.loader(E::NAME, Box::new(GeneratedLoader::<A, E>(self.app.clone(), PhantomData)));
    }

    /// An entity with `rust`.
    pub fn stored_entity<E: Stored<Server: Setup<A>>>(&mut self)
    where
        A: Load<E>,
    {
        self.loader(E::NAME, Box::new(TypedLoader::<A, E>(self.app.clone(), PhantomData)));
    }

    fn loader(&mut self, entity: &str, loader: Box<dyn Loader>) {
        if let Ok(registry) = &mut self.registry {
            registry.loaders.insert(entity.to_owned(), loader);
        }
    }

    /// A read or a silent write.
    pub fn tool<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.in_one_step::<T>(Kind::Tool);
    }

    /// A resource, or a template of them.
    pub fn resource<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.in_one_step::<T>(Kind::Resource);
    }

    /// A prompt.
    pub fn prompt<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.in_one_step::<T>(Kind::Prompt);
    }

    /// A tool that only prepares, for `confirm_action` to execute.
    pub fn confirmed_tool<T: ToolOf<A, Steps: TwoStepTool<T>>>(&mut self)
    where
        A: Execute<T>,
    {
        self.handled::<T>(Kind::Tool, Some(<A::Content as Content<A, T>>::prepare), erased::execute::<A, T>);
    }

    /// A resource whose text is in its contract.
    pub fn written_resource(&mut self, name: &'static str, contract: &'static str) {
        self.written(Kind::Resource, name, contract);
    }

    /// A prompt whose text is in its contract.
    pub fn written_prompt(&mut self, name: &'static str, contract: &'static str) {
        self.written(Kind::Prompt, name, contract);
    }

    /// The filter of a batch tool, or the completion of a resource or prompt.
    pub fn helper<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self)
    where
        A: Handler<T>,
    {
        self.searches.insert(T::NAME, erased::handle::<A, T>);
    }

    /// A tool that an upstream serves.
    #[cfg(feature = "upstream")]
    pub fn bound_tool(&mut self, contract: &'static str) {
        self.bound.push(contract);
    }

    /// The built-in `confirm_action`.
    pub fn confirm_action(&mut self, contract: &'static str) {
        self.tools.insert(CONFIRM_ACTION, (contract, None));
    }

    /// The built-in `list_recent_changes`.
    pub fn list_recent_changes(&mut self, contract: &'static str) {
        self.tools.insert(LIST_RECENT_CHANGES, (contract, None));
    }

    /// The server, ready to configure and start.
    pub fn finish(mut self) -> Builder {
        for (name, (_, handler)) in &mut self.tools {
            handler.iter_mut().for_each(|handler| handler.search = self.searches.remove(name));
        }
        let registry = self.registry.and_then(|registry| register(registry, self.tools));
        #[cfg(feature = "upstream")]
        let registry = registry.and_then(|mut registry| {
            let contracts = self.bound.into_iter().map(Contract::parse).collect::<Result<Vec<_>, _>>();
            registry.register_bound(contracts.map_err(|error| unreadable("a contract", &error))?).map(|()| registry)
        });
        Builder::new(registry)
    }

    fn in_one_step<T: ToolOf<A, Steps: OneStepTool<T>>>(&mut self, kind: Kind)
    where
        A: Handler<T>,
    {
        let run: RunFn = if A::TAKES_CONTEXT { erased::handle::<A, T> } else { erased::handle_without_context::<A, T> };
        self.handled::<T>(kind, None, run).takes_context = A::TAKES_CONTEXT;
    }

    fn handled<T: ToolOf<A>>(&mut self, kind: Kind, prepare: Option<PrepareFn>, run: RunFn) -> &mut Generated {
        let steps = if prepare.is_some() { Steps::Two } else { Steps::One };
        let signature = Signature { kind, steps, mode: T::Access::MODE, takes: T::Given::TAKES, searches: false };
        let (app, run) = (self.app.clone(), Some(run));
        let handler = Generated { app, signature, prepare, run, search: None, takes_context: true };
        self.tools.entry(T::NAME).insert_entry((T::CONTRACT, None)).into_mut().1.insert(handler)
    }

    fn written(&mut self, kind: Kind, name: &'static str, contract: &'static str) {
        let signature =
            Signature { kind, steps: Steps::None, mode: Mode::Read, takes: Takes::Nothing, searches: false };
        let handler = Generated {
            app: self.app.clone(),
            signature,
            prepare: None,
            run: None,
            search: None,
            takes_context: false,
        };
        self.tools.insert(name, (contract, Some(handler)));
    }
}

fn register(mut registry: Registry, tools: Tools) -> Result<Registry, ServerError> {
    for (name, (text, handler)) in tools {
        let contract =
            Contract::parse(text).map_err(|error| unreadable(&format!("the contract of `{name}`"), &error))?;
        let registered = match handler {
            _ if contract.name() != name => Err(ServerError(format!("the contract of `{name}` has another name"))),
            Some(handler) => registry.register(contract, Arc::new(handler)),
            None => registry.register_built_in(contract),
        };
        registered.map_err(|ServerError(fault)| regenerate(&fault))?;
    }
    Ok(registry)
}

fn regenerate(fault: &str) -> ServerError {
    ServerError(format!("{fault}; run mcp-codegen to write the generated crate again"))
}

fn unreadable(file: &str, error: &serde_json::Error) -> ServerError {
    ServerError(format!("{file} was edited, or comes from a newer mcp-codegen than this runtime knows: {error}"))
}
