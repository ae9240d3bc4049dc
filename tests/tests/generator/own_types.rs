//! A spec that names the product's types does not compile once the two have drifted apart.

use crate::support::*;

#[test]
fn drift_fails_to_compile() {
    let cases = [
        ("same", "", "", ""),
        (
            "more_values",
            "[small, extra_large]",
            "[small, medium, extra_large]",
            "no variant or associated item named `Medium`",
        ),
        ("fewer_values", "[small, extra_large]", "[small]", "ExtraLarge` not covered"),
        ("other_field", "grams: integer}", "weight: integer}", "no field `weight`"),
        ("other_type", "grams: integer}", "grams: Size}", "the product's `u16` cannot be shown as the spec's"),
        ("other_id", "{depot: string,", "{depot: integer,", "type mismatch"),
    ];
    let workspace = Workspace::new("drift", "[workspace]\nresolver = '3'\nmembers = ['generated/*']\n");
    let spec = std::fs::read_to_string(repository().join("tests/specs/own.yaml")).unwrap();
    for (name, from, to, _) in cases {
        let spec = spec.replacen(from, to, 1).replace("name: own", &format!("name: {name}"));
        write(&workspace.0.join(format!("specs/{name}.yaml")), spec);
    }
    run_in(&workspace.0, &[]).exits(0);
    let checked = workspace.cargo(&["check", "--keep-going", "--message-format=short"]).text();
    for (name, .., message) in cases {
        let errors: String = checked.lines().filter(|line| line.starts_with(&format!("generated/{name}/"))).collect();
        assert!(errors.contains(message) && errors.is_empty() == message.is_empty(), "{name}: {checked}");
    }
}
