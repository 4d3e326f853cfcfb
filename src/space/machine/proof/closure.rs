//! Whether the inputs that are tried give every step that any input gives. If so, a sample has
//! explored the machine as exactly as its whole types would.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Lesson;
use super::relation::Relation;
use crate::engine::machine::{Breach, Input, Label, Offer};
use crate::ir::Node;
use crate::solve::{Answer, Literal};
use crate::space::machine::Reach;

pub(in crate::space::machine) struct Closure<'a> {
    relation: Relation<'a>,
    lessons: Vec<Lesson>,
    most_lessons: usize,
    /// How many more calls the interpreter may try.
    calls: usize,
}

impl<'a> Closure<'a> {
    /// Calls that give the steps which are missing from the explored configurations. `None` if that
    /// cannot be told, or takes more than `most_lessons`.
    pub fn missing(reach: &'a Reach<'a>, most_lessons: usize) -> Option<Vec<Lesson>> {
        const CASES_PER_LESSON: usize = 16;
        const CALLS_PER_CASE: usize = 256;
        (reach.nearest().len() == reach.configurations()).then_some(())?;
        let (layout, most_cases) = (&reach.automaton.layout, CASES_PER_LESSON * most_lessons);
        let sampled = |offers: &'a Vec<Offer>| {
            let offers = offers.iter().filter(|offer| offer.sampled().next().is_some());
            offers.map(|offer| (offer, read_variables(reach, offer))).collect::<Vec<_>>()
        };
        let offers: Vec<_> = reach.automaton.steps.iter().map(sampled).collect();
        // Configurations that agree on all that an offer reads are one case for it.
        let (mut seen, mut cases) = (FxHashSet::default(), Vec::new());
        for configuration in reach.nearest() {
            let words: Vec<_> = layout.unpack(configuration).collect();
            for (offer, read) in &offers[layout.state_of(configuration).0] {
                let key: Vec<_> = read.iter().map(|&variable| words[variable]).collect();
                if seen.insert((own_labels(offer).next(), key)) {
                    cases.push((configuration, *offer));
                }
            }
            (cases.len() <= most_cases).then_some(())?;
        }
        for &scope in reach.domains.scopes() {
            let mut relation = Relation::new(reach, scope);
            relation.unroll(1);
            let calls = CALLS_PER_CASE * most_cases;
            let mut closure = Self { relation, lessons: Vec::new(), most_lessons, calls };
            cases.iter().try_for_each(|(from, offer)| closure.complete(from, offer))?;
            if !closure.lessons.is_empty() {
                return Some(closure.lessons);
            }
        }
        Some(Vec::new())
    }

    fn complete(&mut self, from: &[u64], offer: &Offer) -> Option<()> {
        let (relation, mut steps) = (&mut self.relation, IndexSet::new());
        let automaton = &relation.reach.automaton;
        automaton.interpreter().each_firing(from, offer, &mut |_, step| {
            steps.extend(step.map(|step| (step.chain[0], step.target)));
            self.calls = self.calls.saturating_sub(1);
            self.calls > 0
        });
        (self.calls > 0).then_some(())?;
        let link = &relation.links[0];
        let is_tried = relation.solver.any(own_labels(offer).map(|it| link.picks[it as usize]));
        let goes_wrong = relation.solver.any(link.mistakes.values().copied());
        let labels: Vec<_> = own_labels(offer).chain(left_out_labels(offer)).collect();
        let fires = labels.iter().map(|&label| link.fires[label as usize]);
        let is_answered = relation.solver.any(fires.chain([goes_wrong]));
        let mut asked = vec![relation.is_at(0, from), is_tried, is_answered];
        for (label, target) in steps {
            let arrives = match automaton.left_out(&[label]) {
                Some(_) => Literal::TRUE,
                None => relation.is_at(1, &target),
            };
            asked.push(!relation.solver.all([relation.links[0].fires[label as usize], arrives]));
        }
        loop {
            let witness = match relation.solve(&asked) {
                Answer::Witness(witness) => witness,
                answer => return (answer != Answer::Unknown).then_some(()),
            };
            let lesson = relation.lesson(0, &witness)?;
            if !self.lessons.contains(&lesson) {
                self.lessons.push(lesson);
            }
            (self.lessons.len() <= self.most_lessons).then_some(())?;
            let fires = labels.iter().map(|&label| relation.links[0].fires[label as usize]);
            // After a mistake there is nothing more to learn: exploring will report it.
            let Some(fired) = fires.into_iter().find(|&it| relation.solver.is_true(it)) else {
                return Some(());
            };
            let slots = relation.frames[1].variables.iter();
            let words: Vec<_> = slots.map(|&slot| witness[slot]).enumerate().collect();
            let arrives = relation.has(1, words);
            asked.push(!relation.solver.all([fired, arrives]));
        }
    }
}

fn own_labels(offer: &Offer) -> impl Iterator<Item = Label> {
    offer.contenders.iter().filter(|each| each.effect.is_some()).map(|each| each.label)
}

fn left_out_labels(offer: &Offer) -> impl Iterator<Item = Label> {
    let checks = offer.contenders.iter().flat_map(|each| &each.effect).flat_map(|it| &it.checks);
    checks.filter_map(|check| match check.breach {
        Breach::LeftOut(label) => Some(label),
        Breach::Variable(_) | Breach::Argument(_) => None,
    })
}

/// Those that decide whether an offer fires, what it assigns, and which of its values are tried.
fn read_variables(reach: &Reach, offer: &Offer) -> IndexSet<usize> {
    let mut nodes: Vec<_> = offer.precondition.iter().chain(&offer.requires).collect();
    for input in &offer.inputs {
        match input {
            Input::Given(node) => nodes.push(node),
            Input::Chosen(candidates) => nodes.extend(&candidates.computed),
            Input::Opaque | Input::Idle(_) => {}
        }
    }
    for contender in &offer.contenders {
        nodes.extend(contender.effect.iter().flat_map(|effect| &effect.steps));
        let assignments = contender.effect.iter().flat_map(|effect| &effect.assignments);
        nodes.extend(assignments.map(|update| &update.value).chain([&contender.condition]));
    }
    let slots = nodes.into_iter().flat_map(Node::walk).filter_map(|node| match node {
        Node::Slot(slot) => Some(*slot),
        _ => None,
    });
    slots.filter(|&slot| slot < reach.flat().variables.len()).collect()
}
