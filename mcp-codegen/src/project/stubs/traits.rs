//! The stubs that are trait impls.

use super::Writer;
use crate::compile::{
    model::{Entity, Field, Kind},
    names,
};

impl Writer<'_> {
    /// Each missing impl, after the name of its trait or entity.
    pub fn traits(&self, app: &str) -> Vec<(String, String)> {
        let (server, lacks) = (self.server, |name: &str| !self.all.traits.contains(name));
        let mut impls = Vec::new();
        if !server.permissions.is_empty() && lacks("Authority") {
            impls.push(("Authority".to_owned(), self.authority(app)));
        }
        if server.shares_storage() && lacks("SharedStorage") {
            impls.push(("SharedStorage".to_owned(), self.storage(app)));
        }
        for (name, entity) in server.entities.iter().filter(|(_, entity)| entity.is_loaded_in_rust()) {
            match &entity.rust {
                _ if self.all.records.contains_key(&names::declared(name)) => {}
                Some(record) => impls.push((name.clone(), self.load(entity, &record.path, app))),
                None => impls.push((name.clone(), self.records(name, app))),
            }
        }
        impls
    }

    /// It refuses everyone until it is written.
    fn authority(&self, app: &str) -> String {
        let [authority, caller, grant] = ["Authority", "Caller", "Grant"].map(|name| self.runtime(name));
        let grant = format!("{}<{grant}<Self::Actor>>", self.standard("Option"));
        let authorize = self.signature("async fn authorize", [format!("_caller: &{caller}")].into_iter(), &grant);
        format!("\nimpl {authority} for {app} {{\n    type Actor = ();\n\n{authorize}{}}}\n", self.body())
    }

    fn storage(&self, app: &str) -> String {
        format!(
            "
impl {} for {app} {{
    type Database = mcp_runtime::sqlx::Sqlite;

    fn pool(&self) -> &mcp_runtime::sqlx::SqlitePool {{
        todo!(\"keep a pool from `mcp_runtime::connect` in the app, and return it\")
    }}
}}
",
            self.runtime("SharedStorage")
        )
    }

    fn load(&self, entity: &Entity, record: &str, app: &str) -> String {
        let part = |field: &Field| match (&field.ty.rust, &field.ty.kind) {
            (Some(path), _) => self.own(path),
            (None, Kind::Integer) => "i64".to_owned(),
            (None, _) => self.standard("String"),
        };
        let parts = entity.id.iter().map(part).collect::<Vec<_>>().join(", ");
        let id = if entity.id.len() == 1 { parts } else { format!("({parts})") };
        let parameters = [self.read_context(), format!("_ids: &[{id}]")].into_iter();
        let load = self.signature("async fn load", parameters, &self.list(&self.own(record)));
        format!("\nimpl {} for {app} {{\n{load}{}}}\n", self.of_entity("Load", &entity.name), self.body())
    }

    fn records(&self, entity: &str, app: &str) -> String {
        let [records, presented, handle] =
            ["Records", "Presented", "Handle"].map(|wrapper| self.of_entity(wrapper, entity));
        let parameters = [self.read_context(), format!("_handles: &[{handle}]")].into_iter();
        let load = self.signature("async fn load", parameters, &self.list("Self::Record"));
        let present = self.signature("fn present", ["record: &Self::Record".to_owned()].into_iter(), &presented);
        let (record, body, ok) = (format!("    type Record = {presented};"), self.body(), self.standard("Ok"));
        format!(
            "\nimpl {records} for {app} {{\n{record}\n\n{load}{body}\n{present}        {ok}(record.clone())\n    }}\n}}\n"
        )
    }
}
