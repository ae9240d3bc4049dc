//! One side of a comparison, as it is read from a path.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{
    Failure,
    compile::document,
    import::{self, Options, Purpose, Selection},
    project::{Project, SpecFile, disk},
    review::diff::Surface,
};

pub enum Version {
    Specs(Project),
    /// The spec that `import` makes of an OpenAPI document, and the method and path of each tool.
    OpenApi(Project, Vec<(String, Value)>),
    List(PathBuf, Value),
}

impl Version {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        if path.is_dir() {
            let mut files = disk::specs(path)?;
            // The files of one server's own folder have one `server` between them.
            let names_server = |file: &&SpecFile| {
                file.text
                    .iter()
                    .filter_map(|text| document::document(text).ok())
                    .any(|spec| spec.get("server").is_some())
            };
            if files.len() > 1 && files.iter().filter(names_server).take(2).count() == 1 {
                files.iter_mut().for_each(|file| file.server.clear());
            }
            return Ok(Self::Specs(Project::load(files)));
        }
        let text = disk::read_text(path)?;
        // A spec that is not valid YAML is read as a spec all the same, for the better message.
        let document = match document::document(&text) {
            Err(_) if text.lines().any(|line| line.starts_with("spec:")) => json!({"spec": 1}),
            document => document.map_err(|reason| disk::failed("read", path, reason))?,
        };
        if import::is_openapi(&document) {
            return Self::imported(document, path).map_err(|reason| disk::failed("read", path, reason));
        }
        let file = SpecFile { server: String::new(), path: path.display().to_string(), text: Ok(text) };
        Ok(match document.get("spec") {
            Some(_) => Self::Specs(Project::load(vec![file])),
            None => Self::List(path.to_owned(), document),
        })
    }

    fn imported(document: Value, path: &Path) -> Result<Self, String> {
        let options =
            Options { selection: Selection::everything(), purpose: Purpose::Comparison, origin: disk::beside(path) };
        let imported = import::spec("api", document, &options)?;
        let calls = imported.tools.iter().map(|(name, tool)| (name.clone(), tool["x-http"]["call"].clone())).collect();
        let files = imported.plain();
        let files = files.into_iter().map(|(path, text)| SpecFile { server: String::new(), path, text: Ok(text) });
        Ok(Self::OpenApi(Project::load(files.collect()), calls))
    }

    pub fn surfaces(&self) -> Result<Vec<Surface<'_>>, Failure> {
        match self {
            Self::Specs(project) => {
                Ok(project.servers.iter().map(|server| Surface::of_spec(server, &project.sources)).collect())
            }
            Self::OpenApi(project, calls) => {
                let mut surface = Surface::of_spec(&project.servers[0], &project.sources);
                for (name, call) in calls {
                    if let Some(tool) = surface.tools.get_mut(name.as_str()) {
                        tool.contract["call"] = call.clone();
                    }
                }
                Ok(vec![surface])
            }
            Self::List(path, document) => {
                let surface = import::entries(document).and_then(Surface::of_list);
                Ok(vec![surface.map_err(|reason| disk::failed("read", path, reason))?])
            }
        }
    }
}
