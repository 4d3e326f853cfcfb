//! Small random machines, with a meaning worked out here by brute force and not by tspec.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;

/// The calls are `p()`, `q()` and `r(x: 0..=20)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trigger {
    Call(char),
    Plain,
    Auto,
}

#[derive(Clone, Copy)]
enum Source {
    Leaf(usize),
    /// The state around leaves 1 and 2.
    Parent,
    Any,
}

struct Transition {
    source: Source,
    target: Option<usize>,
    trigger: Trigger,
    /// A sum of variables and `x`, by their positions in `NAMES`, compared with a constant.
    guard: Option<(Vec<usize>, &'static str, i64)>,
    assignment: Option<(usize, Change)>,
    cost: Option<u64>,
}

#[derive(Clone, Copy)]
enum Change {
    Set(i64),
    Increment,
    Rotate,
    FromInput,
}

const NAMES: [&str; 3] = ["a", "b", "x"];
const FIRST_TRANSITION_LINE: usize = 5;

/// A leaf, then `a`, which must stay in `0..=2`, and `b`, which is bounded to that.
pub type Configuration = (usize, [i64; 2]);
/// A transition and the leaves that it leaves and enters.
pub type Move = (usize, usize, usize);

#[derive(Clone, Debug)]
pub struct Step {
    pub trigger: Trigger,
    pub x: i64,
    pub moves: Vec<Move>,
    pub target: Configuration,
}

pub struct Toy {
    pub leaves: usize,
    pub has_final: bool,
    pub reset_cost: u64,
    pub limit: Option<usize>,
    forbidden: Option<[i64; 2]>,
    transitions: Vec<Transition>,
}

pub struct Meaning {
    pub opening: Vec<Move>,
    pub start: Configuration,
    pub steps: BTreeMap<Configuration, Vec<Step>>,
}

impl Toy {
    pub fn new(random: &mut Rng) -> Self {
        let (leaves, has_variables) = (random.usize(3..=4), random.u8(..4) > 0);
        let count = random.usize(leaves..=8);
        let transitions = (0..count).map(|index| {
            let triggers = ['p', 'q', 'r', 'r'].map(Trigger::Call).into_iter();
            let others = [Trigger::Plain, Trigger::Plain, Trigger::Plain, Trigger::Auto];
            let trigger = triggers.chain(others).nth(random.usize(..8)).unwrap();
            let has_input = trigger == Trigger::Call('r');
            let (source, target) = match random.u8(..8) {
                _ if index + 1 < leaves => (Source::Leaf(index), Some(index + 1)),
                0 => (Source::Parent, Some(random.usize(..leaves))),
                1 => (Source::Any, random.bool().then(|| random.usize(..leaves))),
                _ => (Source::Leaf(random.usize(..leaves)), Some(random.usize(..leaves))),
            };
            let comparison = ["<", "<=", "==", "!=", ">"][random.usize(..5)];
            let guard = match random.u8(..4) {
                0 | 1 if has_input => Some((vec![2], comparison, random.i64(0..=20))),
                2 if has_input && has_variables => {
                    Some((vec![2, 0], comparison, random.i64(0..=22)))
                }
                0 | 1 if has_variables => {
                    Some((vec![random.usize(..2)], comparison, random.i64(0..=2)))
                }
                _ => None,
            };
            let change = match random.u8(..6) {
                0 => Change::Set(random.i64(0..=2)),
                1 => Change::Increment,
                2 if has_input => Change::FromInput,
                _ => Change::Rotate,
            };
            let assignment = (has_variables && random.bool()).then(|| (random.usize(..2), change));
            let cost = (random.u8(..5) == 0).then(|| random.u64(0..=4));
            Transition { source, target, trigger, guard, assignment, cost }
        });
        Self {
            transitions: transitions.collect(),
            leaves,
            has_final: random.u8(..3) == 0,
            reset_cost: if random.u8(..3) == 0 { random.u64(1..=3) } else { 0 },
            limit: (random.u8(..4) == 0).then(|| random.usize(3..=6)),
            forbidden: (random.u8(..6) == 0).then(|| [random.i64(1..=2), random.i64(0..=2)]),
        }
    }

    pub fn spec(&self) -> String {
        let state =
            |leaf| format!("{}state S{leaf}", if self.is_final(leaf) { "final " } else { "" });
        let fourth = if self.leaves > 3 { state(3) } else { String::new() };
        let mut spec = format!(
            "action p() action q() action r(x: 0..=20)\nmachine Toy {{\n\
             var a: 0..=2 bounded var b: 0..=2\n\
             initial state S0 state Parent {{ initial state S1 {} }} {fourth}\n",
            state(2)
        );
        for each in &self.transitions {
            _ = match each.source {
                Source::Leaf(leaf) => write!(spec, "S{leaf}"),
                Source::Parent => write!(spec, "Parent"),
                Source::Any => write!(spec, "any"),
            };
            spec += &each.target.map_or(" -> same".to_owned(), |leaf| format!(" -> S{leaf}"));
            _ = match each.trigger {
                Trigger::Call(action) => write!(spec, " on {action}"),
                Trigger::Auto => write!(spec, " auto"),
                Trigger::Plain => Ok(()),
            };
            if let Some((sum, comparison, constant)) = &each.guard {
                let sum: Vec<_> = sum.iter().map(|&name| NAMES[name]).collect();
                _ = write!(spec, " when {} {comparison} {constant}", sum.join(" + "));
            }
            if let Some((name, change)) = each.assignment.map(|(it, change)| (NAMES[it], change)) {
                _ = match change {
                    Change::Set(value) => write!(spec, " do {name} = {value}"),
                    Change::Increment => write!(spec, " do {name} += 1"),
                    Change::Rotate => write!(spec, " do {name} = ({name} + 1) % 3"),
                    Change::FromInput => write!(spec, " do {name} = x % 3"),
                };
            }
            spec += &each.cost.map_or("\n".to_owned(), |cost| format!(" cost {cost}\n"));
        }
        spec.extend(self.forbidden.map(|[a, b]| format!("invariant a != {a} or b != {b}\n")));
        spec.extend(self.limit.map(|steps| format!("limit {steps} steps\n")));
        spec + &format!("reset cost {}\n}}\n", self.reset_cost)
    }

    pub fn line(transition: usize) -> usize {
        FIRST_TRANSITION_LINE + transition
    }

    fn is_final(&self, leaf: usize) -> bool {
        self.has_final && leaf + 1 == self.leaves
    }

    pub fn is_end(&self, configuration: Configuration) -> bool {
        !self.has_final || self.is_final(configuration.0)
    }

    pub fn cost(&self, moves: &[Move]) -> u64 {
        let each = moves.iter().map(|taken| &self.transitions[taken.0]);
        each.map(|it| it.cost.unwrap_or((it.trigger != Trigger::Auto).into())).sum()
    }

    /// How deep the transition's source lies, if the leaf is within it.
    fn depth(&self, transition: &Transition, leaf: usize) -> Option<usize> {
        let is_nested = leaf == 1 || leaf == 2;
        match transition.source {
            Source::Leaf(own) => (own == leaf).then_some(1 + usize::from(is_nested)),
            Source::Parent => is_nested.then_some(1),
            Source::Any => (!self.is_final(leaf)).then_some(0),
        }
    }

    pub fn moves(&self) -> Vec<Move> {
        let each = self.transitions.iter().enumerate().flat_map(|(index, transition)| {
            let leaves = (0..self.leaves).filter(|&leaf| self.depth(transition, leaf).is_some());
            leaves.map(move |leaf| (index, leaf, transition.target.unwrap_or(leaf)))
        });
        each.collect()
    }

    /// The transitions enabled for a trigger, each with its depth.
    fn enabled(
        &self,
        (leaf, [a, b]): Configuration,
        trigger: Trigger,
        x: i64,
    ) -> Vec<(usize, usize)> {
        let holds = |(sum, comparison, constant): &(Vec<usize>, &str, i64)| {
            let order = sum.iter().map(|&name| [a, b, x][name]).sum::<i64>().cmp(constant);
            match *comparison {
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                "==" => order.is_eq(),
                "!=" => order.is_ne(),
                _ => order.is_gt(),
            }
        };
        let all = self.transitions.iter().enumerate();
        all.filter(|(_, it)| it.trigger == trigger && it.guard.iter().all(holds))
            .filter_map(|(index, it)| Some((self.depth(it, leaf)?, index)))
            .collect()
    }

    fn winner(
        &self,
        from: Configuration,
        trigger: Trigger,
        x: i64,
    ) -> Result<Option<usize>, &'static str> {
        let mut enabled = self.enabled(from, trigger, x);
        enabled.sort_unstable();
        match enabled[..] {
            [.., (outer, _), (inner, _)] if outer == inner => Err("E0403"),
            _ => Ok(enabled.last().map(|&(_, index)| index)),
        }
    }

    /// Fires `next` and the `auto` transitions after it. `None` if that leaves the bounds of `b`.
    fn fire(&self, mut step: Step, mut next: Option<usize>) -> Result<Option<Step>, &'static str> {
        while let Some(index) = next {
            let (transition, (leaf, values)) = (&self.transitions[index], &mut step.target);
            if let Some((variable, change)) = transition.assignment {
                values[variable] = match change {
                    Change::Set(value) => value,
                    Change::Increment => values[variable] + 1,
                    Change::Rotate => (values[variable] + 1) % 3,
                    Change::FromInput => step.x % 3,
                };
            }
            match *values {
                [_, 3] => return Ok(None),
                [3, _] => return Err("E0402"),
                _ if step.moves.len() > 100 => return Err("E0404"),
                _ => step.moves.push((index, *leaf, transition.target.unwrap_or(*leaf))),
            }
            *leaf = transition.target.unwrap_or(*leaf);
            next = self.winner(step.target, Trigger::Auto, 0)?;
        }
        Ok(Some(step))
    }

    /// Every step from every configuration, or else each mistake's code and the steps that show it.
    pub fn meaning(&self) -> Result<Meaning, Vec<(&'static str, usize)>> {
        let at = |target, trigger, x| Step { trigger, x, moves: Vec::new(), target };
        let first = self.winner((0, [0, 0]), Trigger::Auto, 0);
        let opening = first
            .and_then(|first| self.fire(at((0, [0, 0]), Trigger::Auto, 0), first)?.ok_or("E0402"));
        let Step { moves: opening, target: start, .. } = opening.map_err(|code| vec![(code, 0)])?;

        let (mut steps, mut mistakes) = (BTreeMap::new(), Vec::new());
        let mut queue = std::collections::VecDeque::from([(start, 0)]);
        while let Some((from, depth)) = queue.pop_front() {
            if steps.contains_key(&from) {
                continue;
            }
            mistakes.extend((self.forbidden == Some(from.1)).then_some(("E0401", depth)));
            let calls = [('p', 0), ('q', 0)].into_iter().chain((0..=20).map(|x| ('r', x)));
            let calls = calls.map(|(action, x)| (Trigger::Call(action), x));
            let calls = calls.map(|(trigger, x)| (trigger, x, self.winner(from, trigger, x)));
            let edges = self.enabled(from, Trigger::Plain, 0).into_iter();
            let mut found = Vec::new();
            for (trigger, x, winner) in
                calls.chain(edges.map(|it| (Trigger::Plain, 0, Ok(Some(it.1)))))
            {
                match winner.and_then(|winner| self.fire(at(from, trigger, x), winner)) {
                    Ok(step) => found.extend(step.filter(|step| !step.moves.is_empty())),
                    Err(code) => mistakes.push((code, depth + 1)),
                }
            }
            queue.extend(found.iter().map(|step| (step.target, depth + 1)));
            steps.insert(from, found);
        }
        if mistakes.is_empty() { Ok(Meaning { opening, start, steps }) } else { Err(mistakes) }
    }
}
