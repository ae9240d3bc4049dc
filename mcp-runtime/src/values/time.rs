use std::{fmt, str::FromStr};

use jiff::{
    Timestamp, ZonedDateTime,
    civil::DateTime,
    fmt::temporal::{Pieces, PiecesOffset},
    tz::{AmbiguousOffset, Offset, TimeZone},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::SerializeStruct};

use super::{InvalidValue, Rendering};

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

impl FromStr for Time {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = bracketed(text);
        let pieces = Pieces::parse(&text).map_err(|_| invalid("this is not a real date and time"))?;
        let local = pieces.date().to_datetime(pieces.time().ok_or_else(|| invalid("the time of day is missing"))?);
        let zone = pieces.to_time_zone().map_err(|_| invalid("the zone is not an IANA name"))?;
        let offset = match (pieces.offset(), &zone) {
            (None, None) => return Err(invalid("the zone is missing, and is never guessed")),
            (None, Some(zone)) => sole_offset(local, zone)?,
            (Some(offset), _) => offset.to_numeric_offset(),
        };
        let instant = offset.to_timestamp(local).map_err(|_| invalid("the year is out of range"))?;
        let Some(zone) = zone else { return Ok(instant.into()) };
        if pieces.offset() == Some(PiecesOffset::Zulu) {
            return Ok(ZonedDateTime::new(instant, zone).into());
        }
        let actual = zone.to_offset(instant);
        // Old local mean times have offsets with seconds, which are written rounded.
        if (actual.seconds() - offset.seconds()).abs() < 60 {
            let instant = actual.to_timestamp(local).unwrap_or(instant);
            return Ok(ZonedDateTime::new(instant, zone).into());
        }
        let right = sole_offset(local, &zone)?;
        Err(InvalidValue(format!("that zone's offset is {right} then; write {}", spell(local, right, &zone))))
    }
}

fn invalid(cause: &str) -> InvalidValue {
    InvalidValue(format!("{cause}; write a time as `2030-01-07T10:00[Europe/Berlin]`, or with an offset or `Z`"))
}

/// Rewrites `2030-01-07 10:00 Europe/Berlin` and `2030-01-07 10:00 +01:00` as RFC 9557.
fn bracketed(text: &str) -> String {
    let text = text.trim();
    match text.rsplit_once(' ') {
        Some((time, "Z")) => format!("{time}Z"),
        Some((time, suffix)) if suffix.starts_with(['+', '-', '[']) => format!("{time}{suffix}"),
        Some((time, zone)) if zone.starts_with(char::is_alphabetic) => format!("{time}[{zone}]"),
        _ => text.to_owned(),
    }
}

fn sole_offset(local: DateTime, zone: &TimeZone) -> Result<Offset, InvalidValue> {
    let (cause, first, second) = match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => return Ok(offset),
        AmbiguousOffset::Gap { before, after } => ("does not exist, as the clocks skip it", after, before),
        AmbiguousOffset::Fold { before, after } => ("happens twice, as the clocks go back", before, after),
    };
    let (first, second) = (spell(local, first, zone), spell(local, second, zone));
    Err(InvalidValue(format!("this local time {cause}; write {first} or {second}")))
}

fn spell(local: DateTime, offset: Offset, zone: &TimeZone) -> String {
    let instant = offset.to_timestamp(local).unwrap_or(Timestamp::MAX);
    format!("`{}`", ZonedDateTime::new(instant, zone.clone()))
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
        object.end()
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::parse_string(deserializer)
    }
}
