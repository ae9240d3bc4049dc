//! What `SerializeFields` and `DeserializeFields` call.

use std::{fmt, marker::PhantomData, slice};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor},
    ser::SerializeStruct,
};

pub struct Writer<'a, S: Serializer> {
    /// Each with whether it is written.
    keys: slice::Iter<'a, (&'static str, bool)>,
    state: Result<S::SerializeStruct, S::Error>,
}

impl<'a, S: Serializer> Writer<'a, S> {
    pub fn new(serializer: S, name: &'static str, keys: &'a [(&'static str, bool)]) -> Self {
        let written = keys.iter().filter(|(_, is_written)| *is_written).count();
        Self { keys: keys.iter(), state: serializer.serialize_struct(name, written) }
    }

    pub fn field(mut self, value: &impl Serialize) -> Self {
        if let (Ok(fields), Some((key, true))) = (&mut self.state, self.keys.next())
            && let Err(error) = fields.serialize_field(key, value)
        {
            self.state = Err(error);
        }
        self
    }

    pub fn end(self) -> Result<S::Ok, S::Error> {
        self.state?.end()
    }
}

pub trait Object: Sized {
    const NAME: &str;
    const KEYS: &[&str];

    fn read<'de, M: MapAccess<'de>>(reader: Reader<M>) -> Result<Self, M::Error>;
}

pub fn read<'de, T: Object, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_struct(T::NAME, T::KEYS, Whole(PhantomData))
}

pub struct Reader<M> {
    map: M,
    keys: &'static [&'static str],
}

impl<'de, M: MapAccess<'de>> Reader<M> {
    /// The index of the next key; for an unknown one, that of no field.
    pub fn next_key(&mut self) -> Result<Option<usize>, M::Error> {
        self.map.next_key_seed(Key(self.keys))
    }

    pub fn fill<T: Deserialize<'de>>(&mut self, index: usize, slot: &mut Option<T>) -> Result<(), M::Error> {
        if slot.is_some() {
            return Err(Error::duplicate_field(self.keys[index]));
        }
        self.map.next_value().map(|value| *slot = Some(value))
    }

    pub fn skip(&mut self) -> Result<(), M::Error> {
        self.map.next_value::<IgnoredAny>().map(drop)
    }

    pub fn take<T: Deserialize<'de>>(&self, index: usize, slot: Option<T>) -> Result<T, M::Error> {
        slot.map_or_else(|| T::deserialize(Missing(self.keys[index], PhantomData)), Ok)
    }
}

struct Whole<T>(PhantomData<T>);

impl<'de, T: Object> Visitor<'de> for Whole<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "struct {}", T::NAME)
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<T, M::Error> {
        T::read(Reader { map, keys: T::KEYS })
    }
}

struct Key(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = usize;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the name of a field")
    }

    fn visit_str<E>(self, found: &str) -> Result<usize, E> {
        Ok(self.0.iter().position(|key| *key == found).unwrap_or(usize::MAX))
    }
}

/// `None` to an `Option`, and an error to any other type.
struct Missing<E>(&'static str, PhantomData<E>);

impl<'de, E: Error> Deserializer<'de> for Missing<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, E> {
        Err(E::missing_field(self.0))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
