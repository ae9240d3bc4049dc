//! The bounds that JSON Schema has no keyword for: on amounts, and on addresses.

use mcp_contract::{Amounts, Money, addresses, amounts::amount};

use super::Resolver;
use crate::compile::{model::Name, source::At, spec};

impl Resolver<'_> {
    pub(super) fn amounts(&mut self, written: &spec::Field) -> Option<Amounts> {
        let bounds = [&written.minimum, &written.maximum];
        let implied = bounds.into_iter().flatten().find_map(|bound| bound.0.as_str()?.parse::<Money>().ok());
        let currency = match &written.currency {
            Some(code) => Some(self.currency(code)?),
            None => implied.map(|money| money.currency().to_owned()),
        };
        let [minimum, maximum] = bounds.map(|bound| bound.as_ref().map(|bound| bound.0.clone()));
        let amounts = Amounts { currency, minimum, maximum };
        for bound in bounds.into_iter().flatten() {
            let at = amount(&bound.0, amounts.currency.as_deref().unwrap_or("EUR"));
            let fault = at.map_or(Err("the currency has no such amount".to_owned()), |at| amounts.check(at));
            if let Err(fault) = fault {
                self.diagnostics.error("bad-value", bound.span, format!("no amount fits this bound, since {fault}"));
                return None;
            }
        }
        Some(amounts)
    }

    pub(super) fn currency(&mut self, code: &Name) -> Option<String> {
        let known = Money::new(0, code).map(|zero| zero.currency().to_owned());
        known.map_err(|reason| self.diagnostics.error("bad-value", code.span, reason.to_string())).ok()
    }

    /// What a field's `domains` or `sites` come to.
    pub(super) fn address_pattern(&mut self, written: &spec::Field) -> Option<String> {
        let listed = written.domains.as_ref().or(written.sites.as_ref())?;
        if written.pattern.is_some() || written.domains.is_some() && written.sites.is_some() {
            let message = "a field has only one of `pattern`, `domains` and `sites`";
            self.diagnostics.error("misplaced-key", listed.span, message).help("keep one of them");
        }
        let hosts = self.hosts(listed);
        let hosts = hosts.iter().map(String::as_str);
        Some(match written.domains {
            Some(_) => addresses::email_pattern(hosts),
            None => addresses::url_pattern(hosts, written.format.as_ref().is_some_and(|it| it.ends_with("ri"))),
        })
    }

    pub(super) fn hosts(&mut self, listed: &At<Vec<Name>>) -> Vec<String> {
        if listed.is_empty() {
            self.diagnostics.error("bad-value", listed.span, "this list is empty, so no address fits");
        }
        for host in listed.iter().filter(|host| !addresses::is_host(&host.to_ascii_lowercase())) {
            let help = "write only the name, in ASCII, such as `example.com` or `\"*.example.com\"`";
            self.diagnostics.error("bad-value", host.span, format!("`{host}` is not the name of a host")).help(help);
        }
        listed.iter().map(|host| host.to_ascii_lowercase()).collect()
    }
}
