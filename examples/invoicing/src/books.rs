//! The database, and who may work in it.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use diesel::{connection::SimpleConnection, prelude::*};

use crate::schema::members;

#[derive(Clone)]
pub struct Books(Arc<Mutex<SqliteConnection>>);

/// A member at work in one company. The services are its methods.
#[derive(Clone)]
pub struct Clerk {
    books: Books,
    pub company: String,
    pub person: String,
}

impl Books {
    pub fn open(file: &str) -> Result<Self> {
        let mut db = SqliteConnection::establish(file).context("opening the books")?;
        db.batch_execute(include_str!("schema.sql"))?;
        Ok(Self(Arc::new(Mutex::new(db))))
    }

    /// In one transaction, on a thread that may block.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut SqliteConnection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let db = self.0.clone();
        let run = move || {
            db.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .transaction(work)
        };
        tokio::task::spawn_blocking(run).await?
    }

    pub async fn add_member(&self, company: &str, person: &str, key: &str) -> Result<Clerk> {
        let row = (
            members::company.eq(company.to_owned()),
            members::person.eq(person.to_owned()),
            members::api_key.eq(key.to_owned()),
        );
        let insert = diesel::replace_into(members::table).values(row);
        self.run(|db| Ok(insert.execute(db)?)).await?;
        Ok(self.as_clerk((company.to_owned(), person.to_owned())))
    }

    /// `None` if the person is no member.
    pub async fn clerk(&self, company: &str, person: &str) -> Result<Option<Clerk>> {
        let member = members::table.find((company.to_owned(), person.to_owned()));
        let member = member.select((members::company, members::person));
        let member = self.run(|db| Ok(member.first(db).optional()?)).await?;
        Ok(member.map(|member| self.as_clerk(member)))
    }

    pub async fn sign_in(&self, key: &str) -> Result<Option<Clerk>> {
        let member = members::table.filter(members::api_key.eq(key.to_owned()));
        let member = member.select((members::company, members::person));
        let member = self.run(|db| Ok(member.first(db).optional()?)).await?;
        Ok(member.map(|member| self.as_clerk(member)))
    }

    fn as_clerk(&self, (company, person): (String, String)) -> Clerk {
        let books = self.clone();
        Clerk {
            books,
            company,
            person,
        }
    }
}

impl Clerk {
    pub fn id(&self) -> String {
        format!("{}/{}", self.company, self.person)
    }

    /// `work` is given this clerk's company.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut SqliteConnection, &str) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let company = self.company.clone();
        self.books.run(move |db| work(db, &company)).await
    }
}
