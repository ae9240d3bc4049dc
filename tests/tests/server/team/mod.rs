//! A server for a team: roles, signing in, and each person's own account.

mod accounts;
mod contracts;
mod importing;
mod roles;
mod sign_in;
mod support;
