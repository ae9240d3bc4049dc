//! Every server in a folder of specs, taken through each stage.

use std::collections::{BTreeMap, HashMap};

use crate::{
    compile::{
        check,
        diagnostic::Diagnostics,
        layers,
        model::Server,
        resolve::{self, KnownLint},
        source::{FileId, Sources},
        spec,
    },
    emit::{self, Files},
    review::lint::{self, Selection},
};

/// A spec file as it was found.
pub struct SpecFile {
    /// The name of the file or folder that is its server's spec.
    pub server: String,
    pub path: String,
    /// Or why it has none.
    pub text: Result<String, String>,
}

#[derive(Default)]
pub struct Project {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    /// Those whose specs are sound.
    pub servers: Vec<Server>,
}

impl Project {
    pub fn load(files: Vec<SpecFile>) -> Self {
        let mut project = Self::default();
        let mut specs = BTreeMap::<_, Vec<_>>::new();
        for file in files {
            specs.entry(file.server.clone()).or_default().push(file);
        }
        for files in specs.into_values() {
            let server = project.server(files);
            project.servers.extend(server);
        }
        let mut crates = HashMap::new();
        for name in project.servers.iter().map(|server| &server.name) {
            if let Some(first) = crates.insert(emit::package(name).replace('-', "_"), name.span) {
                project.diagnostics.duplicate(name, first);
            }
        }
        project
    }

    fn server(&mut self, files: Vec<SpecFile>) -> Option<Server> {
        let Self { sources, diagnostics, .. } = self;
        let files = diagnostics.stage(|diagnostics| {
            Some(files.into_iter().map(|file| add(file, sources, diagnostics)).collect::<Vec<_>>())
        })?;
        let documents = spec::parse(&files, sources, diagnostics)?;
        let joined = diagnostics.stage(|diagnostics| Some(layers::join(documents, diagnostics)))?;
        let spec = spec::load(joined, &files, diagnostics)?;
        diagnostics.stage(|diagnostics| {
            let lints: Vec<_> =
                lint::rules().map(|rule| KnownLint { id: rule.id, has_limit: rule.limit.is_some() }).collect();
            let server = resolve::server(&spec, &lints, diagnostics);
            check::server(&server, diagnostics);
            Some(server)
        })
    }

    pub fn lint(&mut self, selection: Selection) {
        self.servers.iter().for_each(|server| lint::run(server, &self.sources, selection, &mut self.diagnostics));
    }

    /// By path beneath the output folder.
    pub fn files(&self) -> Files {
        let of_server = |server: &Server| {
            let folder = server.name.value.clone();
            emit::files(server, &self.sources).into_iter().map(move |(path, text)| (format!("{folder}/{path}"), text))
        };
        self.servers.iter().flat_map(of_server).collect()
    }
}

fn add(file: SpecFile, sources: &mut Sources, diagnostics: &mut Diagnostics) -> FileId {
    match file.text {
        Ok(text) => sources.add(file.path, text.strip_prefix('\u{FEFF}').map(str::to_owned).unwrap_or(text)),
        Err(reason) => {
            let id = sources.add(file.path, String::new());
            diagnostics.error("unreadable", id.span(0..0), reason);
            id
        }
    }
}
