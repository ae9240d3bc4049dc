use std::{
    str::FromStr,
    sync::{Arc, Mutex},
    time::Duration,
};

use crate::base::{Held, Owner, Places, ServerError, lock};

/// A large message counts as one more call for each of these, so that calls in flight bound memory.
pub(super) const BYTES_A_CALL: usize = 64 << 10;
const VALUES_A_CALL: usize = 1000;

macro_rules! limits {
    ($($(#[$about:meta])* $name:ident: $ty:ty = $default:expr,)*) => {
        /// How much a server takes at once. Where it has tenants, each gets a share. As text: `calls=64,message_bytes=1000000`.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct Capacity {
            $($(#[$about])* #[doc = concat!("\n\nDefault: ", stringify!($default), ".")] pub $name: $ty,)*
        }

        impl Default for Capacity {
            fn default() -> Self {
                Self { $($name: $default),* }
            }
        }

        impl Capacity {
            fn set(&mut self, name: &str, number: u32) -> Result<(), ServerError> {
                match name {
                    $(stringify!($name) => Ok(self.$name = number as $ty),)*
                    _ => Err(ServerError(format!("there is no limit `{name}`; there are {}", stringify!($($name),*)))),
                }
            }
        }
    };
}

limits! {
    /// The size of one message.
    message_bytes: usize = 4_194_304,
    /// The JSON values in one message.
    values: usize = 100_000,
    /// How deep a message nests. The parser stops at 127.
    nesting: usize = 100,
    /// Calls in flight.
    calls: u32 = 256,
    /// Requests that only wait, for a person's answer or for changes.
    waiting: usize = 1024,
    /// Tasks that run.
    tasks: usize = 64,
    /// How often a client's lists and subscriptions are checked for changes that were made elsewhere.
    watch_seconds: u64 = 15,
    /// Open HTTP connections. Half of them may carry streams of changes, and half other requests.
    connections: usize = 1024,
    /// HTTP sessions of the older era. One credential may hold a sixteenth of them.
    sessions: usize = 4096,
    /// How long a client may take to send a request, or leave a reply unread.
    client_seconds: u64 = 30,
}

impl FromStr for Capacity {
    type Err = ServerError;

    fn from_str(text: &str) -> Result<Self, ServerError> {
        let mut capacity = Self::default();
        for setting in text.split(',').filter(|setting| !setting.trim().is_empty()) {
            let (name, number) = setting.split_once('=').unwrap_or((setting, ""));
            let number = number.trim().parse().ok().filter(|number| (1..=1 << 28).contains(number));
            let malformed = || ServerError(format!("write `{}=N`, with N from 1 to 2^28", name.trim()));
            capacity.set(name.trim(), number.ok_or_else(malformed)?)?;
        }
        Ok(capacity)
    }
}

impl Capacity {
    pub(crate) fn client_timeout(&self) -> Duration {
        Duration::from_secs(self.client_seconds)
    }

    /// How many calls a message counts as.
    pub(super) fn weight(&self, bytes: usize, values: usize) -> u32 {
        let weight = 1 + (bytes / BYTES_A_CALL).max(values / VALUES_A_CALL);
        u32::try_from(weight).unwrap_or(u32::MAX).min(self.calls)
    }
}

/// A request's place among the calls in flight. It travels with the request.
#[derive(Clone)]
pub(crate) struct Slot {
    weight: u32,
    place: Arc<Mutex<Place>>,
}

enum Place {
    Calling { _permit: Box<dyn Send> },
    Waiting { _held: Held },
}

impl Slot {
    pub(super) fn new(weight: u32, permit: impl Send + 'static) -> Self {
        Self { weight, place: Arc::new(Mutex::new(Place::Calling { _permit: Box::new(permit) })) }
    }

    /// For a request that goes on only to wait, and must not keep calls out. False if there is no room.
    pub fn move_to(&self, waiting: &Places, owner: &Owner) -> bool {
        let mut place = lock(&self.place);
        matches!(*place, Place::Waiting { .. })
            || waiting.try_take(owner, self.weight as usize).map(|_held| *place = Place::Waiting { _held }).is_some()
    }
}
