use jiff::{
    Timestamp, ZonedDateTime,
    civil::DateTime,
    fmt::temporal::{Pieces, PiecesOffset},
    tz::{AmbiguousOffset, Offset, TimeZone},
};

use super::InvalidValue;

/// Refuses a time with no zone, and a local time that the clocks skip or repeat.
pub fn parse_time(text: &str) -> Result<ZonedDateTime, InvalidValue> {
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
    let Some(zone) = zone else { return Ok(ZonedDateTime::new(instant, TimeZone::UTC)) };
    if pieces.offset() == Some(PiecesOffset::Zulu) {
        return Ok(ZonedDateTime::new(instant, zone));
    }
    let actual = zone.to_offset(instant);
    // Old local mean times have offsets with seconds, which are written rounded.
    if (actual.seconds() - offset.seconds()).abs() < 60 {
        let instant = actual.to_timestamp(local).unwrap_or(instant);
        return Ok(ZonedDateTime::new(instant, zone));
    }
    let right = sole_offset(local, &zone)?;
    Err(InvalidValue(format!("that zone's offset is {right} then; write {}", spell(local, right, &zone))))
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
