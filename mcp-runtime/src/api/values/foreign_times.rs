//! [`Time`] to and from the instants of `chrono` and `time`. Those have no IANA zone, so they are shown in UTC.

use jiff::Timestamp;

use super::{InvalidValue, Time};

fn from_nanoseconds(nanoseconds: i128) -> Result<Time, InvalidValue> {
    let (seconds, rest) = (nanoseconds.div_euclid(1_000_000_000), nanoseconds.rem_euclid(1_000_000_000));
    let instant = i64::try_from(seconds).ok().and_then(|seconds| Timestamp::new(seconds, rest as i32).ok());
    instant.map(Time::from).ok_or_else(|| InvalidValue::new("the year is out of range"))
}

#[cfg(feature = "chrono")]
impl<Zone: chrono::TimeZone> TryFrom<chrono::DateTime<Zone>> for Time {
    type Error = InvalidValue;

    fn try_from(instant: chrono::DateTime<Zone>) -> Result<Self, InvalidValue> {
        from_nanoseconds(i128::from(instant.timestamp()) * 1_000_000_000 + i128::from(instant.timestamp_subsec_nanos()))
    }
}

#[cfg(feature = "chrono")]
impl From<Time> for chrono::DateTime<chrono::Utc> {
    fn from(time: Time) -> Self {
        let since_epoch = time.timestamp().as_duration();
        // A `Time` lies within ±9999 years, which chrono holds many times over.
        Self::UNIX_EPOCH
            + chrono::TimeDelta::seconds(since_epoch.as_secs())
            + chrono::TimeDelta::nanoseconds(since_epoch.subsec_nanos().into())
    }
}

#[cfg(feature = "time")]
impl TryFrom<time::OffsetDateTime> for Time {
    type Error = InvalidValue;

    fn try_from(instant: time::OffsetDateTime) -> Result<Self, InvalidValue> {
        from_nanoseconds(instant.unix_timestamp_nanos())
    }
}

#[cfg(feature = "time")]
impl From<Time> for time::OffsetDateTime {
    fn from(time: Time) -> Self {
        let since_epoch = time.timestamp().as_duration();
        // jiff's range ends a day inside this one.
        Self::UNIX_EPOCH + time::Duration::new(since_epoch.as_secs(), since_epoch.subsec_nanos())
    }
}
