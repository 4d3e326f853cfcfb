//! On random programs over structures, the JIT, the interpreter and the solver agree with folding,
//! which works on whole values and knows nothing of leaves.

mod programs;

use std::collections::BTreeSet;
use std::path::PathBuf;

use fastrand::Rng;
use indexmap::IndexSet;

use super::machine::{Obstacle, Reach};
use super::requirements::Variable;
use crate::api::Spec;
use crate::engine::Program;
use crate::ir::{Frame, Node, Texts, lower};
use crate::load::Buffers;
use crate::model::{Comparison, Expression, Fault, Job, Machine, Place, Role, Term, Value};
use crate::options::{Effort, Engine, Options};
use crate::solve::{Answer, Solver};
use programs::{DECLARATIONS, KINDS, PLACES, write};

/// `None` if the checker finds a fault among the constants, or a key that is given twice.
fn compile(text: &str) -> Option<Spec> {
    let path = PathBuf::from("random.tspec");
    let buffers = Buffers::from([(path.clone(), format!("{DECLARATIONS}{text}"))]);
    let spec = Spec::compile(&[path], &buffers, &Options::default());
    let is_found_early =
        |code| ["E0202", "E0206", "E0207", "E0208"].contains(&code) || code.starts_with("E03");
    let mut errors =
        spec.diagnostics.iter().filter(|found| found.code.name.starts_with('E')).peekable();
    let is_sound = errors.peek().is_none();
    assert!(errors.all(|found| is_found_early(found.code.name)), "{text}: {:?}", spec.diagnostics);
    is_sound.then_some(spec)
}

struct Inputs;

impl Frame for Inputs {
    fn read(&mut self, place: Place) -> Node {
        let Place::Input(input) = place else { unreachable!("a program reads inputs") };
        Node::Slot(input)
    }
}

fn expected_value(requirement: &crate::model::Requirement) -> &Expression {
    let Term::Compare(_, _, value) = &requirement.then[0].term else {
        unreachable!("it is a comparison")
    };
    value
}

#[test]
fn expressions_agree_with_their_values() {
    const ROWS: usize = 10;
    let (mut random, names) = (Rng::with_seed(16), PLACES.map(|(name, letter, _)| (name, letter)));
    let inputs = PLACES.map(|(name, _, declared)| format!("{name}: {declared}")).join(", ");
    let (mut values_seen, mut faults_seen, mut solved) = (0, 0, 0);
    for kind in KINDS.iter().cycle().take(330) {
        let text = write(kind.letter, 3, &names, &mut random);
        let spec = format!(
            "action f({inputs}) -> (out: {}) requirement #R for f {{ then out == ({text}) }}",
            kind.declared
        );
        let Some(spec) = compile(&spec) else { continue };
        let (model, flat) = (&spec.model, spec.model.flat());
        let (written, action) = (expected_value(&model.requirements[0]), &flat.actions[0]);

        // The leaves are chosen freely, so sets come in any order, and unused cells hold anything.
        let choices: Vec<_> =
            action.inputs.iter().map(|port| port.declared.values(256).unwrap()).collect();
        let mut row = |_| {
            Vec::from_iter(choices.iter().map(|all| all[random.usize(..all.len().min(12))].clone()))
        };
        let rows: Vec<_> = (0..ROWS).map(&mut row).collect();
        let evaluate = |row: &Vec<Value>| -> Result<Value, Fault> {
            let gather = |input| action.input_spread.gather(input, |leaf| row[leaf].clone());
            let arguments: Vec<_> = (0..PLACES.len())
                .map(|it| Expression::constant(gather(it), written.span))
                .collect();
            Ok(written.with_arguments(&arguments).fold()?.value().unwrap().clone())
        };
        let results: Vec<_> = rows.iter().map(evaluate).collect();
        let nominal = model.actions[0].outputs[0].declared.first();
        let candidates: IndexSet<_> = results.iter().flatten().chain([&nominal]).take(4).collect();

        let mut texts = Texts::default();
        let is = |&value: &&Value| {
            let constant = Expression::constant(value.clone(), written.span);
            let test = Expression::compare(
                Comparison::Equal,
                expected_value(&flat.requirements[0]).clone(),
                constant,
            );
            lower(&test, &mut Inputs, &mut texts)
        };
        let nodes: Vec<_> = candidates.iter().map(is).collect();
        let mut solver = Solver::new(Texts::default(), Effort::Normal);
        for port in &action.inputs {
            let variable =
                Variable::new(&port.declared, &port.declared.first(), &[], false, &mut texts);
            solver.declare(&variable.values, None);
        }
        solver.texts = texts.clone();
        let (holds, faults) = (solver.holds(&nodes[0]), solver.faults(&nodes[0]));
        let programs = [Engine::Jit, Engine::Interpreter]
            .map(|it| Program::compile(nodes.clone(), it).unwrap());
        for (row, result) in rows.iter().zip(&results) {
            let slots: Vec<_> = row.iter().map(|value| texts.word(value)).collect();
            for (index, &candidate) in candidates.iter().enumerate() {
                let expected = result.clone().map(|value| i64::from(value == *candidate));
                for program in &programs {
                    assert_eq!(
                        program.evaluate(index, &slots, &texts),
                        expected,
                        "{text} on {row:?}"
                    );
                }
            }
            // No other answer is possible, which for the solver is a proof.
            let is_first = result.as_ref().is_ok_and(|value| value == candidates[0]);
            let differs = solver.any([holds.is(!is_first), faults.is(result.is_ok())]);
            let pins = slots.iter().enumerate().map(|(slot, &word)| solver.equals(slot, word));
            let asked: Vec<_> = pins.chain([differs]).collect();
            match solver.solve(&asked) {
                Answer::None(_) => solved += 1,
                Answer::Unknown if text.contains("text(") => {}
                answer => panic!("{text} on {row:?}: {answer:?}"),
            }
            *if result.is_ok() { &mut values_seen } else { &mut faults_seen } += 1;
        }
    }
    assert!(
        values_seen > 1500 && faults_seen > 200 && solved > 2000,
        "{values_seen} {faults_seen} {solved}"
    );
}

/// The configurations that a machine of one state reaches, as whole values. `None` after a fault, or
/// if there are too many.
fn configurations(machine: &Machine) -> Option<IndexSet<Vec<Value>>> {
    const MOST: usize = 150;
    let mut seen = IndexSet::from([machine
        .variables
        .iter()
        .filter_map(|it| it.initial.clone())
        .collect::<Vec<_>>()]);
    let mut next = 0;
    while let Some(before) = seen.get_index(next).cloned() {
        for (transition, input) in
            machine.transitions.iter().flat_map(|it| (0..=3).map(move |input| (it, input)))
        {
            let evaluate = |expression: &Expression, variables: &[Value]| {
                let closed = expression.substitute(&mut |place| {
                    let value = if let Place::Variable(at) = place {
                        variables[at].clone()
                    } else {
                        Value::Int(input)
                    };
                    Some(Expression::constant(value, expression.span))
                });
                closed.fold().ok()?.value().cloned()
            };
            let mut after = before.clone();
            if evaluate(transition.guard.as_ref()?, &before)? == Value::Bool(true) {
                for assignment in &transition.assignments {
                    after[assignment.variable] = evaluate(&assignment.value, &after)?;
                }
            }
            let fits =
                machine.variables.iter().zip(&after).all(|(it, value)| it.declared.contains(value));
            assert!(machine.variables.iter().all(|variable| variable.role == Role::Bounded));
            seen.extend(fits.then_some(after));
        }
        (seen.len() <= MOST).then_some(())?;
        next += 1;
    }
    Some(seen)
}

#[test]
fn equal_structures_are_one_configuration() {
    let (mut random, mut compared, mut kinds) = (Rng::with_seed(16), 0, BTreeSet::new());
    let structures: Vec<_> = PLACES.into_iter().filter(|place| !"IWY".contains(place.1)).collect();
    for _ in 0..120 {
        let variables = random.choose_multiple(structures.iter().copied(), 2);
        let names: Vec<_> = variables.iter().map(|it| (it.0, it.1)).chain([("k", 'I')]).collect();
        let mut text = "action f(k: Key) action g(k: Key) machine M { initial state S\n".to_owned();
        for (name, _, declared) in &variables {
            text += &format!("bounded var {name}: {declared}\n");
        }
        for action in ["f", "g"] {
            let mut write = |letter, depth| write(letter, depth, &names, &mut random);
            let assignments = variables.iter().map(|&(name, letter, _)| match (letter, action) {
                ('L', "g") => {
                    format!("{name} = [k] + {name}, {name}[len({name}) / 2] = {}", write('I', 1))
                }
                ('M', "g") => format!("{name}[k] = {}", write('I', 1)),
                ('R', "g") => format!("{name}.key = k"),
                ('S', "g") => format!("{name} += {{k}}, {name} -= {}", write('S', 1)),
                _ => format!("{name} = {}", write(letter, 2)),
            });
            let assignments = assignments.collect::<Vec<_>>().join(", ");
            text += &format!(
                "S -> same on {action} when k < 3 or ({}) do {assignments}\n",
                write('B', 1)
            );
        }
        let Some(spec) = compile(&format!("{text}}}")) else { continue };
        let machine = &spec.model.machines[0];
        let Some(expected) = configurations(machine) else { continue };
        for engine in [Engine::Jit, Engine::Interpreter] {
            let options = Options { engine, ..Options::default() };
            let job = Job { model: &spec.model, sources: &spec.sources, options: &options };
            let reach = Reach::new(job, machine).unwrap_or_else(|_: Obstacle| panic!("{text}"));
            let values = |configuration| {
                (0..2).filter_map(|it| reach.automaton.value(machine, it, configuration)).collect()
            };
            let found: IndexSet<Vec<_>> = reach.nearest().map(values).collect();
            assert_eq!((reach.configurations(), &found), (expected.len(), &expected), "{text}");
        }
        compared += usize::from(expected.len() > 3);
        kinds.extend(variables.iter().filter(|_| expected.len() > 3).map(|variable| variable.0));
    }
    assert!(compared >= 30 && kinds.len() == structures.len(), "{compared} machines, of {kinds:?}");
}
