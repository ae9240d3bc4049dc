//! The server as it was. It knows nothing of the guards.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::{ServerHandler, handler::server::wrapper::Parameters, schemars, tool, tool_handler, tool_router};

#[derive(Clone)]
pub struct Shelf(Arc<Mutex<Vec<String>>>);

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Search {
    query: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Book {
    title: String,
}

impl Shelf {
    pub fn holding(titles: &[&str]) -> Self {
        Self(Arc::new(Mutex::new(titles.iter().map(|title| (*title).to_owned()).collect())))
    }

    pub fn titles(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[tool_router]
impl Shelf {
    #[tool(description = "Search")]
    fn search(&self, Parameters(Search { query }): Parameters<Search>) -> String {
        self.titles().iter().filter(|title| title.contains(&query)).cloned().collect::<Vec<_>>().join("\n")
    }

    #[tool(description = "Discard a book")]
    fn discard_book(&self, Parameters(Book { title }): Parameters<Book>) -> String {
        self.titles().retain(|other| *other != title);
        format!("Discarded {title}.")
    }

    #[tool(description = "Discard every book")]
    fn clear(&self) {
        self.titles().clear();
    }
}

#[tool_handler]
impl ServerHandler for Shelf {}
