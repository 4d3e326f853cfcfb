//! A test case for each rule and for each test of a suite. What is pending or was not triggered is
//! skipped, since it is no pass, and a problem of the log is a case with an error.

use super::text::{details, heading};
use crate::diagnostic::render_text;
use crate::model::Job;
use crate::monitor::{RuleVerdict, Verdict, Verdicts};
use crate::options::Word;
use crate::syntax::is_invisible;

struct Case<'a> {
    name: &'a str,
    /// The element that says what went wrong, with its message.
    trouble: Option<(&'static str, String)>,
    output: String,
}

pub(crate) fn junit(job: Job, verdicts: &Verdicts) -> String {
    let report = |rule: &RuleVerdict| heading(job, rule) + &details(job, rule);
    let case = |name, verdict: Verdict, rules: &[&RuleVerdict]| {
        let first = rules.iter().find_map(|rule| rule.failures.first());
        let message = first.map_or(verdict.word().to_owned(), |first| {
            format!("{}:{}: {}", first.opened.file, first.opened.line, first.message)
        });
        let trouble = match verdict {
            Verdict::Passed => None,
            Verdict::Failed => Some(("failure", message)),
            Verdict::Pending | Verdict::NotTriggered => Some(("skipped", message)),
        };
        Case { name, trouble, output: rules.iter().map(|rule| report(rule)).collect() }
    };
    let rule = |rule| {
        let rule: &RuleVerdict = rule;
        case(&job.model[rule.rule].header.name[..], rule.verdict(), &[rule])
    };
    let mut suites = vec![("rules", verdicts.rules.iter().map(rule).collect::<Vec<_>>())];
    for verdict in &verdicts.suites {
        let suite = &job.model.suites[verdict.suite];
        let cases = verdict.tests.iter().map(|test| {
            let rules: Vec<_> = test.checks.iter().map(|&rule| &verdicts.rules[rule]).collect();
            case(&suite.tests[test.test].header.name, test.verdict, &rules)
        });
        suites.push((&suite.header.name, cases.collect()));
    }
    let errors = verdicts.diagnostics.iter().filter(|it| !it.is_warning()).map(|error| Case {
        name: &error.message,
        trouble: Some(("error", error.message.clone())),
        output: render_text(std::slice::from_ref(error), job.sources, false),
    });
    suites.push(("logs", errors.collect()));
    suites.retain(|(_, cases)| !cases.is_empty());

    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let all = counts(suites.iter().flat_map(|(_, cases)| cases));
    xml += &format!("<testsuites name=\"tspec validate\" {all}>\n");
    for (suite, cases) in &suites {
        let suite = escape(suite);
        xml += &format!("  <testsuite name=\"{suite}\" {}>\n", counts(cases.iter()));
        for Case { name, trouble, output } in cases {
            xml += &format!("    <testcase classname=\"{suite}\" name=\"{}\">\n", escape(name));
            let (element, message) = match trouble {
                Some((element, message)) => (*element, format!(" message=\"{}\"", escape(message))),
                None => ("system-out", String::new()),
            };
            xml += &format!("      <{element}{message}>{}</{element}>\n", escape(output));
            xml += "    </testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case<'a>> + Clone) -> String {
    let with = |element| {
        cases.clone().filter(|case| case.trouble.as_ref().is_some_and(|it| it.0 == element)).count()
    };
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(with);
    let tests = cases.count();
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"")
}

/// XML has no way at all to write most control characters.
fn escape(text: &str) -> String {
    let is_banned = |it| {
        is_invisible(it) && !matches!(it, '\n' | '\t') || matches!(it, '\u{fffe}' | '\u{ffff}')
    };
    html_escape::encode_double_quoted_attribute(&text.replace(is_banned, "\u{fffd}")).into_owned()
}
