//! Random machines with regions agree with a naive evaluator, which keeps the set of active states:
//! each test is a run with the same states and data, and the suite covers all that some test could.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::support::Scratch;
use crate::{list, seeds, tests, text};

const ACTIONS: [&str; 3] = ["a", "b", "c"];
/// Stands for `auto` among the actions.
const AUTO: usize = ACTIONS.len();
const ROOT: usize = 0;

#[derive(Default)]
struct State {
    parent: usize,
    /// The first is initial.
    children: Vec<usize>,
    is_parallel: bool,
    is_final: bool,
}

enum Guard {
    None,
    Equals(u64),
    Active(usize, bool),
}

struct Transition {
    source: usize,
    target: Option<usize>,
    action: usize,
    guard: Guard,
    /// `x = (x * 2 + this) % 5`. An `auto` transition fires at 4 instead, and leaves 0.
    addend: Option<u64>,
}

/// A transition, and the leaf or parallel state that it is taken from.
type Move = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Goal {
    State(usize),
    Transition(Move),
    Pair(Move, Move),
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Situation {
    active: BTreeSet<usize>,
    x: u64,
    /// The last move to each active state.
    arrived: BTreeMap<usize, Move>,
}

struct Chart {
    seed: u64,
    states: Vec<State>,
    transitions: Vec<Transition>,
}

impl Chart {
    fn new(seed: u64) -> Self {
        let root = State { is_parallel: seed.is_multiple_of(3), ..State::default() };
        let mut chart = Self { seed, states: vec![root], transitions: Vec::new() };
        chart.grow(ROOT, 0, seed % 4 == 1);
        let count = chart.states.len() as u64;
        for (source, action) in (1..count).flat_map(|it| (0..=AUTO).map(move |action| (it, action)))
        {
            if chart.below(if action == AUTO { 12 } else { 3 }) > 0 {
                continue;
            }
            let near = (source + chart.below(3)).clamp(2, count) - 1;
            let target = [None, Some(1 + chart.below(count - 1)), Some(near), Some(near)];
            let target = target[chart.below(4) as usize].map(|it| it as usize);
            let guard = match chart.below(6) {
                _ if action == AUTO => Guard::Equals(4),
                0 => Guard::Equals(chart.below(4)),
                1 => Guard::Active(1 + chart.below(count - 1) as usize, chart.below(2) == 0),
                _ => Guard::None,
            };
            let addend = Some(chart.below(8)).filter(|&it| it < 4);
            let source = source as usize;
            chart.transitions.push(Transition { source, target, action, guard, addend });
        }
        chart
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) % bound
    }

    fn grow(&mut self, parent: usize, depth: usize, may_end: bool) {
        for position in 0..2 {
            let (id, is_region) = (self.states.len(), self.states[parent].is_parallel);
            let is_first = depth == 0 && position == 0;
            let is_parent =
                depth < 3 && (is_first || self.below(6) < if is_region { 5 } else { 2 });
            let is_parallel = is_parent && (is_first && !is_region || self.below(4) == 0);
            let is_final = may_end && !is_parent && position == 1 && self.below(2) == 0;
            self.states.push(State { parent, is_parallel, is_final, ..State::default() });
            self.states[parent].children.push(id);
            if is_parent {
                self.grow(id, depth + 1, may_end);
            }
        }
    }

    fn spec(&self) -> String {
        let mut spec = "observe seen: Int\naction a()\naction b()\naction c()\n".to_owned();
        spec += if self.states[ROOT].is_parallel { "parallel " } else { "" };
        _ = writeln!(
            spec,
            "machine M {{\nvar x: 0..=4 = 0\nalways seen == x\n{}",
            self.block(ROOT)
        );
        for Transition { source, target, action, guard, addend } in &self.transitions {
            let target = target.map_or("same".to_owned(), |it| format!("S{it}"));
            let trigger = ACTIONS.get(*action).map_or("auto".to_owned(), |it| format!("on {it}"));
            let guard = match guard {
                Guard::None => String::new(),
                Guard::Equals(value) => format!("when x == {value}"),
                Guard::Active(state, true) => format!("when active(S{state})"),
                Guard::Active(state, false) => format!("when not active(S{state})"),
            };
            let work = match addend {
                _ if *action == AUTO => "do x = 0".to_owned(),
                Some(addend) => format!("do x = (x * 2 + {addend}) % 5"),
                None => String::new(),
            };
            _ = writeln!(spec, "S{source} -> {target} {trigger} {guard} {work}");
        }
        spec + "}\n"
    }

    fn block(&self, parent: usize) -> String {
        let State { children, is_parallel, .. } = &self.states[parent];
        let line = |&child: &usize| {
            let own = &self.states[child];
            let is_initial = !is_parallel && child == children[0];
            let marks = [
                (is_initial, "initial "),
                (own.is_final, "final "),
                (own.is_parallel, "parallel "),
            ];
            let marks: String = marks.iter().filter(|it| it.0).map(|it| it.1).collect();
            format!("{marks}state S{child} {{ {} }}\n", self.block(child))
        };
        children.iter().map(line).collect()
    }

    fn holds(&self, outer: usize, inner: usize) -> bool {
        outer == inner || inner != ROOT && self.holds(outer, self.states[inner].parent)
    }

    /// The first leaf or parallel state on the way down.
    fn descend(&self, state: usize, is_next: &impl Fn(&usize) -> bool) -> usize {
        let State { children, is_parallel, .. } = &self.states[state];
        let next = children.iter().copied().find(is_next).filter(|_| !is_parallel);
        next.map_or(state, |child| self.descend(child, is_next))
    }

    fn enter(&self, state: usize, target: usize, now: &mut Situation, met: &mut BTreeSet<Goal>) {
        let State { children, is_parallel, .. } = &self.states[state];
        now.active.insert(state);
        met.extend(children.is_empty().then_some(Goal::State(state)));
        let chosen = children.iter().find(|&&child| self.holds(child, target)).or(children.first());
        for &child in children.iter().filter(|&child| *is_parallel || Some(child) == chosen) {
            self.enter(child, target, now, met);
        }
    }

    /// Says whether a transition fired in `state`. Those in `left` have no turn any more.
    fn answer(
        &self,
        state: usize,
        action: usize,
        now: &mut Situation,
        left: &mut BTreeSet<usize>,
        met: &mut BTreeSet<Goal>,
    ) -> bool {
        let mut has_fired = false;
        for &child in &self.states[state].children {
            if now.active.contains(&child) && !left.contains(&child) {
                has_fired |= self.answer(child, action, now, left, met);
            }
        }
        let is_enabled = |it: &Transition| {
            (it.source, it.action) == (state, action)
                && match it.guard {
                    Guard::None => true,
                    Guard::Equals(value) => now.x == value,
                    Guard::Active(state, wanted) => now.active.contains(&state) == wanted,
                }
        };
        let Some(index) = self.transitions.iter().position(is_enabled).filter(|_| !has_fired)
        else {
            return has_fired;
        };
        let Transition { target, addend, .. } = self.transitions[index];
        let from = self.descend(state, &|child| now.active.contains(child));
        let to = target.map_or(from, |it| self.descend(it, &|_| true));
        met.insert(Goal::Transition((index, from)));
        met.extend(now.arrived.get(&from).map(|&last| Goal::Pair(last, (index, from))));
        now.x = if action == AUTO { 0 } else { addend.map_or(now.x, |it| (now.x * 2 + it) % 5) };
        if target.is_some() {
            let is_region =
                |it: usize| it == ROOT || self.states[self.states[it].parent].is_parallel;
            let is_around =
                |&it: &usize| is_region(it) && self.holds(it, from) && self.holds(it, to);
            let region = (0..self.states.len()).rfind(is_around).unwrap();
            left.extend((0..self.states.len()).filter(|&it| self.holds(region, it)));
            now.active.retain(|&it| !self.holds(region, it));
            now.arrived.retain(|&it, _| !self.holds(region, it));
            self.enter(region, to, now, met);
        }
        now.arrived.insert(to, (index, from));
        true
    }

    fn step(&self, now: &Situation, action: usize) -> Option<(Situation, BTreeSet<Goal>)> {
        let (mut next, mut met) = Default::default();
        now.clone_into(&mut next);
        self.answer(ROOT, action, &mut next, &mut BTreeSet::new(), &mut met).then_some(())?;
        while self.answer(ROOT, AUTO, &mut next, &mut BTreeSet::new(), &mut met) {}
        Some((next, met))
    }

    fn can_end(&self, state: usize) -> bool {
        (0..self.states.len()).any(|it| self.states[it].is_final && self.holds(state, it))
    }

    fn has_ended(&self, state: usize, now: &Situation) -> bool {
        let State { children, is_parallel, is_final, .. } = &self.states[state];
        let mut active = children.iter().filter(|child| now.active.contains(child));
        let has_ended = |&child: &usize| self.has_ended(child, now);
        match is_parallel {
            true => self.can_end(state) && active.filter(|&&it| self.can_end(it)).all(has_ended),
            false => *is_final || active.any(has_ended),
        }
    }

    fn is_end(&self, now: &Situation) -> bool {
        !self.can_end(ROOT) || self.has_ended(ROOT, now)
    }

    fn start(&self) -> (Situation, BTreeSet<Goal>) {
        let (mut now, mut met) = Default::default();
        self.enter(ROOT, ROOT, &mut now, &mut met);
        (now, met)
    }

    /// The goals on all runs that can end, if there is a step on any.
    fn coverable(&self, needs_pairs: bool) -> Option<BTreeSet<Goal>> {
        let (start, mut goals) = self.start();
        let mut numbers = BTreeMap::from([(start.clone(), 0)]);
        let (mut found, mut steps) = (vec![start], Vec::new());
        for from in 0.. {
            let Some(now) = found.get(from).cloned() else { break };
            for (mut next, met) in (0..AUTO).filter_map(|action| self.step(&now, action)) {
                next.arrived.retain(|_, _| needs_pairs);
                let to = *numbers.entry(next.clone()).or_insert(found.len());
                found.extend((to == found.len()).then_some(next));
                steps.push((from, to, met));
            }
        }
        let mut can_end: Vec<_> = found.iter().map(|it| self.is_end(it)).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &(from, to, _) in steps.iter().rev() {
                has_grown |= can_end[to] && !std::mem::replace(&mut can_end[from], true);
            }
        }
        steps.retain(|step| can_end[step.1]);
        goals.extend(steps.iter().flat_map(|step| &step.2));
        (!steps.is_empty()).then_some(goals)
    }
}

/// Says whether the machine has any test.
fn check(seed: u64, criterion: &str) -> bool {
    let chart = Chart::new(seed);
    let Some(mut coverable) = chart.coverable(criterion == "pairs") else { return false };
    let spec = chart.spec();
    let arguments =
        ["gen", "spec.tspec", "--emit", "json", "--cover", criterion, "--effort", "quick"];
    let run = Scratch::with_spec(&spec).tspec(&arguments);
    assert_eq!(run.status, 0, "seed {seed}\n{spec}{}", run.stderr);
    let suite = run.json()["suites"][0].take();

    let mut covered = chart.start().1;
    for steps in tests(&suite) {
        let mut now = chart.start().0;
        for step in steps {
            let action = ACTIONS.iter().position(|&it| it == step["action"]).unwrap();
            let Some((next, met)) = chart.step(&now, action) else { panic!("{spec}{step}") };
            let leaves = next.active.iter().filter(|&&it| chart.states[it].children.is_empty());
            let leaves: BTreeSet<_> = leaves.map(|leaf| format!("S{leaf}")).collect();
            let to: BTreeSet<_> = text(&step["to"]).split(", ").map(str::to_owned).collect();
            let check = text(&list(&step["expect"])[0]["text"]);
            assert_eq!((to, check), (leaves, &*format!("seen == {}", next.x)), "{spec}{step}");
            covered.extend(met);
            now = next;
        }
        assert!(chart.is_end(&now), "{spec}{steps:?}");
    }
    for goals in [&mut covered, &mut coverable] {
        goals.retain(|goal| match goal {
            Goal::State(_) => criterion == "states",
            Goal::Transition(_) => criterion == "transitions",
            Goal::Pair(..) => criterion == "pairs",
        });
    }
    assert_eq!(covered, coverable, "seed {seed}\n{spec}");
    // A transition that is in no pair is one more goal of `pairs`.
    let claimed = suite["coverage"]["covered"].as_u64().unwrap() as usize;
    assert!(claimed == covered.len() || criterion == "pairs" && claimed > covered.len(), "{spec}");
    true
}

#[track_caller]
fn check_all(criterion: &str) {
    let count = seeds(40).filter(|&seed| check(seed, criterion)).count();
    assert!(2 * count > seeds(40).count(), "only {count} machines have tests");
}

#[test]
fn transitions_are_those_of_a_naive_evaluator() {
    check_all("transitions");
}

#[test]
fn states_are_those_of_a_naive_evaluator() {
    check_all("states");
}

#[test]
fn pairs_are_those_of_a_naive_evaluator() {
    check_all("pairs");
}
