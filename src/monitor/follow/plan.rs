//! How the row of a call's event becomes the inputs of a step, and what a key remembers of it.

use super::waits::Waits;
use crate::diagnostic::Diagnostic;
use crate::engine::Program;
use crate::engine::machine::{Automaton, Cue, Owner};
use crate::ir::{Node, Texts};
use crate::log::Layout;
use crate::model::{
    ActionId, Cell, Follow, Job, LoggedCall, Place, RequirementId, RuleId, Scalar, Shape, Spread,
    Term, Told, Type,
};
use crate::options::Engine;
use crate::space::machine::simulation::Simulation;

/// A rule's machine, compiled.
pub(in crate::monitor) struct Compiled<'a> {
    job: Job<'a>,
    rule: RuleId,
    automaton: Automaton,
}

pub(in crate::monitor) struct Plan<'a> {
    /// With the model as it is written.
    pub(super) job: Job<'a>,
    pub(super) rule: RuleId,
    pub(super) follow: &'a Follow,
    pub(super) simulation: Simulation<'a>,
    /// By the kind of event.
    pub(super) calls: Vec<Option<CallPlan<'a>>>,
    pub(super) waits: Waits,
    /// The variables of each observation, and of its old value if that is read. Each list ends with
    /// whether it is known.
    pub(super) observations: Vec<(Place, Vec<usize>, Vec<usize>)>,
    /// For each spot, the requirements that it checks, and whether each applies in the step at hand.
    pub(super) triggers: Vec<(Vec<RequirementId>, Program)>,
}

pub(super) struct CallPlan<'a> {
    pub call: &'a LoggedCall,
    /// `None` for an action that the machine does not have.
    pub cue: Option<Cue>,
    pub blank_inputs: Vec<i64>,
    pub inputs: Vec<Transfer>,
    /// Into the variables: before the step, and after it.
    pub observed: Vec<Transfer>,
    pub recalled: Vec<Transfer>,
    /// The word of the row that has the key, and whether that is a string.
    pub key: Option<(usize, bool)>,
    pub strings: Vec<usize>,
    pub ending: Option<Ending>,
}

/// Takes one field from a row.
pub(super) struct Transfer {
    /// Its first word there, and the one that says whether the record has it.
    from: usize,
    pub has: Option<usize>,
    /// Where each of its words goes, with the one that goes there if it is absent.
    to: Vec<(usize, i64)>,
    /// Where it goes whether it is there: into an optional, or beside a value that the log may lack.
    marks: Vec<usize>,
}

/// How a record tells that its call raised.
pub(super) struct Ending {
    /// The input that has the exception, and those that say whether each output is there.
    pub input: usize,
    pub flags: Vec<usize>,
    /// The exception that a record with no outputs stands for, if that can be only one.
    pub unnamed: Option<i64>,
}

impl Transfer {
    #[inline]
    pub fn apply(&self, row: &[i64], words: &mut [i64]) {
        let has = self.has.is_none_or(|word| row[word] != 0);
        for (&(to, blank), &word) in self.to.iter().zip(&row[self.from..]) {
            words[to] = if has { word } else { blank };
        }
        self.marks.iter().for_each(|&to| words[to] = has.into());
    }
}

fn is_optional(declared: &Type) -> bool {
    matches!(declared.scalar.shape(), Some(Shape::Optional(_)))
}

/// Where the words of a port or a variable are.
fn homes(spread: &Spread, index: usize) -> Vec<usize> {
    spread.whole(index).map_or(vec![index], |whole| whole.leaves.clone().collect())
}

impl<'a> Compiled<'a> {
    /// One for each of the rules that is a `follow`.
    pub fn all(job: Job<'a>, rules: &[RuleId], texts: &mut Texts) -> Result<Vec<Self>, Diagnostic> {
        let follows =
            rules.iter().filter_map(|&rule| Some((rule, job.model[rule].follow.as_ref()?)));
        let each = follows.map(|(rule, Follow { followed, .. })| {
            let automaton = Automaton::for_log(
                Job { model: &followed.model, ..job },
                &followed.machine,
                texts,
            )?;
            Ok(Self { job, rule, automaton })
        });
        each.collect()
    }

    pub fn plan(&'a self, layouts: &[Layout], texts: &mut Texts) -> Result<Plan<'a>, Diagnostic> {
        let (job, follow) =
            (self.job, self.job.model[self.rule].follow.as_ref().expect("it was made from one"));
        let followed = &follow.followed;
        let simulation = Simulation::new(
            Job { model: &followed.model, ..job },
            &followed.machine,
            &self.automaton,
        );
        let spread = &simulation.stage.flat.spread;
        let words = |cell: Option<&Cell>| {
            Vec::from_iter(
                cell.into_iter()
                    .flat_map(|it| homes(spread, it.value).into_iter().chain([it.is_known])),
            )
        };
        let observations = followed.cells.iter().filter_map(|(&place, cell)| {
            let Place::Observation(id) = place else { return None };
            Some((place, words(Some(cell)), words(followed.cells.get(&Place::OldObservation(id)))))
        });
        let (observations, waits) = (observations.collect(), Waits::new(&simulation));
        let mut plan = Plan {
            job,
            rule: self.rule,
            follow,
            simulation,
            calls: Vec::new(),
            waits,
            observations,
            triggers: Vec::new(),
        };
        plan.calls.resize_with(layouts.len(), || None);
        for call in &follow.calls {
            plan.calls[call.event.0] = Some(plan.call(call, &layouts[call.event.0], texts));
        }
        plan.triggers = plan.triggers(texts)?;
        Ok(plan)
    }
}

impl<'a> Plan<'a> {
    fn triggers(
        &self,
        texts: &mut Texts,
    ) -> Result<Vec<(Vec<RequirementId>, Program)>, Diagnostic> {
        let each = self.simulation.routines().map(|(_, routine)| {
            let sites = routine.sites.iter().filter_map(|site| {
                let (Owner::Standing(span), Term::Logic(_, premise, _)) =
                    (site.owner, &site.expression.term)
                else {
                    return None;
                };
                let requirement = *self.follow.followed.grounds.get(&span)?;
                Some((
                    requirement,
                    Node::all([
                        site.is_reached.clone(),
                        site.holds(self.simulation.stage, premise, texts),
                    ]),
                ))
            });
            let (requirements, nodes): (Vec<_>, Vec<_>) = sites.unzip();
            let engine =
                if nodes.is_empty() { Engine::Interpreter } else { self.job.options.engine };
            Ok((requirements, Program::compile(nodes, engine)?))
        });
        each.collect()
    }

    pub(super) fn cue_of(&self, action: ActionId) -> Option<Cue> {
        let mut recipes = self.simulation.routines().map(|(_, routine)| &routine.recipe);
        recipes.find(|recipe| recipe.action == Some(action)).map(|recipe| recipe.cue)
    }

    fn call(&self, call: &'a LoggedCall, layout: &Layout, texts: &mut Texts) -> CallPlan<'a> {
        let (followed, action) = (&self.follow.followed, &self.job.model[call.action]);
        let (flat, variables) = (&followed.model.flat()[call.action], self.simulation.stage.flat);
        let (cue, event) = (self.cue_of(call.action), &self.job.model[call.event]);
        let mut blank = |declared: &Type| texts.word(&declared.first());
        let mut blank_inputs: Vec<_> =
            flat.inputs.iter().map(|port| blank(&port.declared)).collect();
        let blank_variables: Vec<_> =
            variables.variables.iter().map(|it| blank(&it.declared)).collect();
        let word = |field: usize| layout.words[field].expect("a call's fields are all read");
        let transfer = |field: usize,
                        declared: &Type,
                        mut homes: Vec<usize>,
                        blanks: &[i64],
                        flag: Option<usize>| {
            // An optional's first leaf says whether it holds anything, and to hold nothing is no lack.
            let marks =
                if is_optional(declared) { vec![homes.remove(0)] } else { Vec::from_iter(flag) };
            let has = event.fields[field].optional.then(|| word(field) + layout.width_of(field));
            Transfer {
                from: word(field),
                has,
                to: homes.into_iter().map(|it| (it, blanks[it])).collect(),
                marks,
            }
        };
        let into_cell = |field, declared: &Type, place| {
            let cell = followed.cells.get(&place)?;
            let mut own = transfer(
                field,
                declared,
                homes(&variables.spread, cell.value),
                &blank_variables,
                Some(cell.is_known),
            );
            own.marks.extend(is_optional(declared).then_some(cell.is_known));
            Some(own)
        };
        let (first_output, first_flag) =
            (action.inputs.len(), action.inputs.len() + action.outputs.len());
        let (mut inputs, mut observed, mut recalled, mut key) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        let mut flags = Vec::new();
        for &(told, field) in &call.fields {
            let (input, declared, flag) = match told {
                Told::Key => {
                    key =
                        Some((word(field), event.fields[field].declared.scalar == Scalar::String));
                    continue;
                }
                Told::Observation(id) => {
                    observed.extend(into_cell(
                        field,
                        &self.job.model[id].declared,
                        Place::Observation(id),
                    ));
                    continue;
                }
                Told::Input(input) => (input, &action.inputs[input].declared, None),
                Told::Output(output) => {
                    let declared = &action.outputs[output].declared;
                    recalled.extend(into_cell(
                        field,
                        declared,
                        Place::Latest { action: call.action, output },
                    ));
                    (
                        first_output + output,
                        declared,
                        (output < action.results().len()).then_some(first_flag + output),
                    )
                }
            };
            if cue.is_some() {
                inputs.push(transfer(
                    field,
                    declared,
                    homes(&flat.input_spread, input),
                    &blank_inputs,
                    flag,
                ));
                flags.extend(flag.map(|flag| (flag, is_optional(declared))));
            }
        }
        flags
            .iter()
            .filter(|(_, is_optional)| *is_optional)
            .for_each(|&(flag, _)| blank_inputs[flag] = 1);
        let ending = action.raises.as_ref().filter(|_| cue.is_some()).map(|raises| {
            let unnamed = match &action.exceptions()[..] {
                [only]
                    if !call.names_raised && !flags.is_empty() && flags.iter().all(|it| !it.1) =>
                {
                    only.word()
                }
                _ => None,
            };
            Ending {
                input: first_output + raises.output,
                flags: flags.iter().map(|it| it.0).collect(),
                unnamed,
            }
        });
        let strings =
            layout.strings.iter().copied().filter(|&it| key != Some((it, true))).collect();
        CallPlan { call, cue, blank_inputs, inputs, observed, recalled, key, strings, ending }
    }
}
