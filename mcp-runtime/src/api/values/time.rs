use std::{fmt, str::FromStr};

use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::SerializeStruct};

use super::{InvalidValue, Rendering, Typed};

/// An instant, and the zone in which to show it: its own, or else UTC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Time(ZonedDateTime);

impl Time {
    /// The instant.
    pub fn timestamp(&self) -> Timestamp {
        self.0.timestamp()
    }

    /// The instant in its zone.
    pub fn zoned(&self) -> &ZonedDateTime {
        &self.0
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(ZonedDateTime::new(timestamp, TimeZone::UTC))
    }
}

impl From<ZonedDateTime> for Time {
    fn from(zoned: ZonedDateTime) -> Self {
        if zoned.time_zone().iana_name().is_some() { Self(zoned) } else { zoned.timestamp().into() }
    }
}

impl From<Time> for ZonedDateTime {
    fn from(time: Time) -> Self {
        time.0
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        time.timestamp()
    }
}

impl FromStr for Time {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        mcp_contract::parse_time(text).map(Self::from)
    }
}

fn relative(time: Timestamp, now: Timestamp) -> String {
    const MINUTE: u64 = 60;
    const HOUR: u64 = 60 * MINUTE;
    const DAY: u64 = 24 * HOUR;
    let seconds = time.as_second().abs_diff(now.as_second());
    let (unit, name) = match seconds {
        ..MINUTE => return "now".to_owned(),
        _ if seconds < HOUR => (MINUTE, "minute"),
        _ if seconds < 2 * DAY => (HOUR, "hour"),
        _ if seconds < 60 * DAY => (DAY, "day"),
        _ if seconds < 730 * DAY => (2_629_746, "month"),
        _ => (31_556_952, "year"),
    };
    let count = (seconds + unit / 2) / unit;
    let plural = if count == 1 { "" } else { "s" };
    if time > now { format!("in {count} {name}{plural}") } else { format!("{count} {name}{plural} ago") }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// An object in results, and everywhere else the string that parses back.
impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(now) = Rendering::current(|rendering| rendering.now) else {
            return serializer.collect_str(self);
        };
        let mut object = serializer.serialize_struct("Time", 5)?;
        object.serialize_field("local", &self.0)?;
        object.serialize_field("weekday", &format_args!("{}", self.0.strftime("%A")))?;

        object.serialize_field("zone", self.0.time_zone().iana_name().unwrap_or("UTC"))?;
        object.serialize_field("utc", &self.timestamp())?;
        object.serialize_field("relative", &relative(self.timestamp(), now))?;
        if let Some((key, tag)) = Rendering::tag(Typed::Time) {
            object.serialize_field(key, &tag)?;
        }
        object.end()
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
