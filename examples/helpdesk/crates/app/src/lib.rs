//! The helpdesk's two front doors.

pub mod mcp;
pub mod rest;
