//! A product's own types. It has no serde, and knows nothing of MCP.

#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    Small,
    ExtraLarge,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parcel {
    pub depot: String,
    pub id: uuid::Uuid,
    pub size: Size,
    pub grams: u16,
    pub door_code: String,
}
