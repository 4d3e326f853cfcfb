//! Suites as a test-case ontology in OWL 2's functional syntax, after Tarasov, Tan and Adlemo 2019.
//!
//! A test's four parts are ordered lists in the OWLList pattern (Drummond et al. 2006). Its inputs,
//! procedure and expected results have one element to a step, so the three run side by side.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::document::case::{Case, Line, Listed};
use super::document::english::English;
use crate::model::{Job, Model, RequirementId};
use crate::suite::{Suite, Test};

const PREFIXES: &str = "\
Prefix(:=<urn:tspec:vocabulary#>)
Prefix(owl:=<http://www.w3.org/2002/07/owl#>)
Prefix(xsd:=<http://www.w3.org/2001/XMLSchema#>)

Ontology(<urn:tspec:tests>
";

const CLASSES: [&str; 6] =
    ["TestSuite", "TestCase", "Requirement", "ListItem", "OWLList", "EmptyList"];
/// Each part's class, the property that leads to it, and its name in an IRI.
const PARTS: [[&str; 3]; 4] = [
    ["TestPrerequisites", "hasPrerequisites", "prerequisites"],
    ["TestInput", "hasTestInputs", "inputs"],
    ["TestProcedure", "hasTestProcedure", "procedure"],
    ["TestResults", "hasTestResults", "results"],
];
const OBJECT_PROPERTIES: [&str; 6] =
    ["hasTestCase", "hasAddressedRequirement", "refines", "hasContents", "hasNext", "isFollowedBy"];
const DATA_PROPERTIES: [&str; 6] =
    ["hasTestCaseID", "hasID", "hasName", "hasText", "hasFormalText", "hasStepNumber"];
const LIST_AXIOMS: &str = "\
SubClassOf(:EmptyList :OWLList)
FunctionalObjectProperty(:hasContents)
FunctionalObjectProperty(:hasNext)
SubObjectPropertyOf(:hasNext :isFollowedBy)
TransitiveObjectProperty(:isFollowedBy)
";

pub(crate) fn ontology(job: Job, suites: &[Suite]) -> String {
    let mut writer = Writer { model: job.model, text: PREFIXES.to_owned() };
    writer.vocabulary();
    writer.requirements();
    for suite in suites {
        let subject = iri("suite", &suite.header.name);
        writer.line(String::new());
        writer.individual(&subject, "TestSuite");
        writer.data("hasName", &subject, &suite.header.name);
        for test in &suite.tests {
            writer.test(&subject, test);
        }
    }
    writer.text + ")\n"
}

/// Whatever is not plain ASCII is percent-encoded, so that every parser takes it.
fn iri(kind: &str, name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    format!("urn:tspec:{kind}:{}", utf8_percent_encode(name, ESCAPED))
}

/// An element of a list: the step that it belongs to, and its statements.
type Element = (Option<usize>, Vec<String>);

struct Writer<'a> {
    model: &'a Model,
    text: String,
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        self.text.extend([&line, "\n"]);
    }

    fn individual(&mut self, subject: &str, class: &str) {
        self.line(format!("Declaration(NamedIndividual(<{subject}>))"));
        self.line(format!("ClassAssertion(:{class} <{subject}>)"));
    }

    fn link(&mut self, property: &str, subject: &str, object: &str) {
        self.line(format!("ObjectPropertyAssertion(:{property} <{subject}> <{object}>)"));
    }

    fn data(&mut self, property: &str, subject: &str, text: &str) {
        // A literal may hold only what XML may.
        let is_barred = |character| matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
        let literal =
            text.replace('\\', "\\\\").replace('"', "\\\"").replace(is_barred, "\u{fffd}");
        self.line(format!("DataPropertyAssertion(:{property} <{subject}> \"{literal}\")"));
    }

    fn vocabulary(&mut self) {
        let [classes, properties] = [0, 1].map(|index| PARTS.map(|part| part[index]));
        let kinds = [
            ("Class", [&CLASSES[..], &classes].concat()),
            ("ObjectProperty", [&OBJECT_PROPERTIES[..], &properties].concat()),
            ("DataProperty", DATA_PROPERTIES.to_vec()),
        ];
        for (kind, names) in kinds {
            names.iter().for_each(|name| self.line(format!("Declaration({kind}(:{name}))")));
        }
        classes.iter().for_each(|class| self.line(format!("SubClassOf(:{class} :OWLList)")));
        self.text += LIST_AXIOMS;
        self.individual(&iri("list", "empty"), "EmptyList");
    }

    fn requirements(&mut self) {
        let model = self.model;
        let mut declared: BTreeSet<_> =
            model.requirements.iter().map(|requirement| &requirement.header.name).collect();
        for requirement in &model.requirements {
            let subject = iri("requirement", &requirement.header.name);
            self.line(String::new());
            self.individual(&subject, "Requirement");
            self.data("hasID", &subject, &requirement.header.name);
            requirement.text.iter().for_each(|text| self.data("hasText", &subject, text));
            English(model)
                .requirement(requirement)
                .iter()
                .for_each(|text| self.data("hasFormalText", &subject, text));
            for parent in &requirement.refines {
                let object = iri("requirement", parent);
                if declared.insert(parent) {
                    self.individual(&object, "Requirement");
                    self.data("hasID", &object, parent);
                }
                self.link("refines", &subject, &object);
            }
        }
    }

    fn test(&mut self, suite: &str, test: &Test) {
        let subject = iri("test", &test.id);
        self.line(String::new());
        self.individual(&subject, "TestCase");
        self.link("hasTestCase", suite, &subject);
        self.data("hasTestCaseID", &subject, &test.id);
        self.data("hasName", &subject, &test.name);
        let requirement = |&id: &RequirementId| iri("requirement", &self.model[id].header.name);
        for requirement in test.covers.iter().map(requirement).collect::<Vec<_>>() {
            self.link("hasAddressedRequirement", &subject, &requirement);
        }
        let Case { prerequisites, steps } = Case::of(self.model, test, Listed::WrittenOut);
        let each = |part: fn(&Line) -> Vec<String>| {
            steps.iter().map(|line| (Some(line.number), part(line))).collect::<Vec<Element>>()
        };
        let mut inputs = each(|line| line.inputs.clone());
        // A row of a table has inputs and no call.
        if steps.is_empty() && !test.row.is_empty() {
            let row = test
                .row
                .iter()
                .map(|(name, value)| format!("{name} = {}", value.spell(self.model)));
            inputs.push((None, row.collect()));
        }
        let prerequisites = prerequisites.into_iter().map(|text| (None, vec![text])).collect();
        let lists = [
            prerequisites,
            inputs,
            each(|line| vec![line.procedure.clone()]),
            each(|line| line.expected.clone()),
        ];
        for (part, elements) in PARTS.into_iter().zip(lists) {
            self.list(&subject, part, &elements);
        }
    }

    fn list(&mut self, test: &str, [class, property, name]: [&str; 3], elements: &[Element]) {
        let (mut previous, mut property) = (test.to_owned(), property);
        for (position, (step, statements)) in (1..).zip(elements) {
            let node = format!("{test}:{name}:{position}");
            let item = format!("{node}:item");
            self.link(property, &previous, &node);
            self.individual(&node, class);
            self.link("hasContents", &node, &item);
            self.individual(&item, "ListItem");
            if let Some(step) = step {
                self.line(format!(
                    "DataPropertyAssertion(:hasStepNumber <{item}> \"{step}\"^^xsd:integer)"
                ));
            }
            statements.iter().for_each(|text| self.data("hasText", &item, text));
            (previous, property) = (node, "hasNext");
        }
        self.link(property, &previous, &iri("list", "empty"));
    }
}
