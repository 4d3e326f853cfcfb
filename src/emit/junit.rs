//! JUnit XML, as CI servers read it.

use crate::results::Provenance;
use crate::text::xml::{attribute, escape};

pub(super) struct Case<'a> {
    pub name: &'a str,
    pub properties: Vec<(&'static str, &'a str)>,
    /// The element that says what went wrong (`failure`, `error` or `skipped`), with its message.
    pub trouble: Option<(&'static str, String)>,
    pub output: String,
}

pub(super) fn document(
    title: &str,
    suites: &[(&str, Vec<Case>)],
    provenance: &Provenance,
) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let all = counts(suites.iter().flat_map(|(_, cases)| cases));
    xml += &format!("<testsuites name=\"{title}\" {all}>\n");
    let timestamp =
        provenance.started.as_ref().map(|it| format!(" timestamp=\"{}\"", attribute(it)));
    // The root can hold neither, so the first suite has them.
    let mut opening = Some((timestamp.unwrap_or_default(), provenance.properties()));
    for (suite, cases) in suites.iter().filter(|(_, cases)| !cases.is_empty()) {
        let (suite, (timestamp, own)) = (attribute(suite), opening.take().unwrap_or_default());
        xml += &format!("  <testsuite name=\"{suite}\" {}{timestamp}>\n", counts(cases.iter()));
        xml += &list("    ", &own);
        for Case { name, properties, trouble, output } in cases {
            xml += &format!("    <testcase classname=\"{suite}\" name=\"{}\">\n", attribute(name));
            xml += &list("      ", properties);
            let (element, message) = match trouble {
                Some((element, message)) => {
                    (*element, format!(" message=\"{}\"", attribute(message)))
                }
                None => ("system-out", String::new()),
            };
            xml += &format!("      <{element}{message}>{}</{element}>\n", escape(output));
            xml += "    </testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn list(indent: &str, properties: &[(&str, impl AsRef<str>)]) -> String {
    if properties.is_empty() {
        return String::new();
    }
    let each = properties.iter().map(|(name, value)| {
        format!("<property name=\"{name}\" value=\"{}\"/>", attribute(value.as_ref()))
    });
    format!("{indent}<properties>{}</properties>\n", each.collect::<String>())
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case<'a>> + Clone) -> String {
    let with = |element| {
        cases
            .clone()
            .filter(|case| case.trouble.as_ref().is_some_and(|trouble| trouble.0 == element))
            .count()
    };
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(with);
    let tests = cases.count();
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"")
}
