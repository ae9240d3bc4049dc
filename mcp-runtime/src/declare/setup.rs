//! Who calls a server, and where it stores.

use std::sync::Arc;

use crate::{
    api::{AnyAuthority, Authority},
    store::Database,
};

/// A pair of [`Callers`] and [`Storage`].
pub trait Setup<A>: 'static {
    /// The type of `cx.actor`.
    type Actor: Send + Sync + 'static;
    /// The type of `cx.db`.
    type Db: Send + 'static;
    #[doc(hidden)]
    type Callers: Callers<A>;
    #[doc(hidden)]
    type Storage: Storage<A>;
}

/// [`Local`] or [`Credentialed`].
pub trait Callers<A>: 'static {
    #[doc(hidden)]
    type Actor: Send + Sync + 'static;
    #[doc(hidden)]
    fn authority(app: &Arc<A>) -> Option<Arc<dyn AnyAuthority>>;
}

/// [`Own`] or [`Shared`].
pub trait Storage<A>: 'static {
    #[doc(hidden)]
    type Db: Send + 'static;
    #[doc(hidden)]
    fn database(app: &A) -> Option<Arc<dyn Database>>;
}

/// One local user.
pub enum Local {}

/// People with credentials, whose rights the app's [`Authority`] knows.
pub enum Credentialed {}

/// No tool uses the runtime's transaction.
pub enum Own {}

/// Some tool uses the runtime's transaction, so the ledger lives in the app's database.
pub enum Shared {}

impl<A, C: Callers<A>, S: Storage<A>> Setup<A> for (C, S) {
    type Actor = C::Actor;
    type Db = S::Db;
    type Callers = C;
    type Storage = S;
}

impl<A> Callers<A> for Local {
    type Actor = ();

    fn authority(_: &Arc<A>) -> Option<Arc<dyn AnyAuthority>> {
        None
    }
}

impl<A: Authority> Callers<A> for Credentialed {
    type Actor = A::Actor;

    fn authority(app: &Arc<A>) -> Option<Arc<dyn AnyAuthority>> {
        Some(app.clone())
    }
}

impl<A> Storage<A> for Own {
    type Db = ();

    fn database(_: &A) -> Option<Arc<dyn Database>> {
        None
    }
}

#[cfg(feature = "sqlite")]
impl<A: crate::store::SharedStorage> Storage<A> for Shared {
    type Db = <A::Database as sqlx::Database>::Connection;

    fn database(app: &A) -> Option<Arc<dyn Database>> {
        Some(crate::store::Backend::erase(app.pool().clone()))
    }
}
