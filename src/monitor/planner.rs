//! Turns one rule at a time into steps, and finds or makes the tables that its patterns use.

use super::entry::{Copies, Entry, Key};
use super::history::Retention;
use super::pattern::{Part, makes_string};
use super::plan::{KindPlan, Probe, Step, StepKind, Watch};
use super::routines::{Library, Particulars, Scope, without_sites};
use crate::engine::rules::{Area, Statement, key};
use crate::ir::{Node, Texts, lower_leaves};
use crate::log::Layout;
use crate::model::{
    ConsequenceKind, CountBound, Domain, EventId, Expression, Form, Pattern, Scalar, Term, Window,
};

/// Every event pays for each table of its kind. Past this many, new ones key on plain fields only.
const MOST_SPECIAL_TABLES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Its entries are rules, and never change.
    Opens,
    /// Its entries are obligations.
    Waits,
    /// Its entries are past events.
    Remembers,
}

/// A table as its matcher sees it.
#[derive(PartialEq)]
struct Signature {
    role: Role,
    guard: Option<Node>,
    keys: Vec<Node>,
}

pub(super) struct Planner<'a> {
    texts: &'a mut Texts,
    pub library: Library,
    pub particulars: Particulars,
    /// For each kind of event, its tables with their numbers within their role.
    tables: Vec<Vec<(Signature, usize)>>,
    pub counts: [usize; 3],
    pub histories: Vec<Retention>,
    is_recalled: Vec<bool>,
    pub bound_words: usize,
}

/// A pattern as a table, the other sides of its keys, and the rest of its condition.
pub(super) struct Split<'e> {
    pub watch: Watch,
    pub known: Vec<&'e [Expression]>,
}

impl<'a> Planner<'a> {
    pub fn new(texts: &'a mut Texts, library: Library, kinds: usize) -> Self {
        Self {
            texts,
            library,
            particulars: Particulars::default(),
            tables: (0..kinds).map(|_| Vec::new()).collect(),
            counts: [0; 3],
            histories: Vec::new(),
            is_recalled: vec![false; kinds],
            bound_words: 0,
        }
    }

    fn general(&mut self, scope: Scope, expression: &Expression) -> Node {
        self.particulars.generalise(scope.lower(expression, self.texts))
    }

    fn push_leaves(&mut self, mut scope: Scope, structure: &Expression, form: &Form) -> Statement {
        let steps = lower_leaves(structure, form, &mut scope, self.texts).into_iter();
        let steps = steps.map(|step| self.particulars.generalise(step)).collect();
        Statement::PushLast { steps, count: form.width() }
    }

    /// Whether all of the expressions have a value, unless they always have.
    fn presence<'e>(
        &mut self,
        scope: Scope,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> Option<Node> {
        let conditions = expressions.into_iter().filter_map(Expression::presence);
        conditions.map(|condition| self.general(scope, &condition)).reduce(Node::and)
    }

    /// Makes room for a binding's event among the bound words, if it is read later.
    pub fn store(&mut self, scope: Scope, binding: usize) -> Option<u32> {
        let event = Some(&scope.rule.bindings[binding]).filter(|it| it.is_stored())?.event;
        let offset = scope.offset(binding);
        self.bound_words = self.bound_words.max(offset + scope.layouts[event.0].width);
        Some(offset as u32)
    }

    pub fn split<'e>(&mut self, scope: Scope, pattern: &'e Pattern, role: Role) -> Split<'e> {
        let scope = scope.testing(pattern.binding);
        let (signature, known, rest) = match self.signature(scope, pattern, role, true) {
            special if self.has_room(pattern.event, &special.0) => special,
            _ => self.signature(scope, pattern, role, false),
        };
        let tables = &mut self.tables[pattern.event.0];
        let table =
            tables.iter().find(|it| it.0 == signature).map(|it| it.1).unwrap_or_else(|| {
                tables.push((signature, self.counts[role as usize]));
                self.counts[role as usize] += 1;
                self.counts[role as usize] - 1
            });
        let tests: Vec<_> = rest.into_iter().map(|it| self.general(scope, it)).collect();
        let test = tests
            .into_iter()
            .reduce(Node::and)
            .map(|it| self.library.add(vec![Statement::Push(it)]));
        Split { watch: Watch { table: table as u32, test }, known }
    }

    fn has_room(&self, event: EventId, signature: &Signature) -> bool {
        let tables = &self.tables[event.0];
        tables.len() < MOST_SPECIAL_TABLES || tables.iter().any(|table| table.0 == *signature)
    }

    /// A special table may key on computed values, and turn events away by a filter.
    fn signature<'e>(
        &mut self,
        scope: Scope,
        pattern: &'e Pattern,
        role: Role,
        is_special: bool,
    ) -> (Signature, Vec<&'e [Expression]>, Vec<&'e Expression>) {
        let (mut keys, mut guards, mut rest) =
            (Vec::<(&Expression, &[Expression])>::new(), Vec::new(), Vec::new());
        let mut has_list = false;
        let can_key = |own: &Expression| is_special || own.place().is_some();
        // A string that is made for a key outlives a sweep only if it is the whole key.
        let sole = pattern.conjuncts().into_iter().find(|conjunct| {
            makes_string(conjunct)
                && matches!(pattern.classify(conjunct), Part::Equality(own, _) if can_key(own))
        });
        for conjunct in pattern.conjuncts() {
            let mut is_other = true;
            let can_key =
                |own| can_key(own) && sole.is_none_or(|sole| std::ptr::eq(sole, conjunct));
            match pattern.classify(conjunct) {
                Part::Equality(own, known) if can_key(own) => {
                    keys.push((own, std::slice::from_ref(known)));
                    is_other = false;
                }
                Part::Among(own, list) if role == Role::Opens && !has_list && can_key(own) => {
                    keys.push((own, list));
                    (has_list, is_other) = (true, false);
                }
                Part::Among(..) | Part::Filter if is_special => {
                    guards.push(scope.lower(conjunct, self.texts));
                    continue;
                }
                _ => {}
            }
            rest.push((conjunct, is_other));
        }
        // One word is its own key, so it needs no second look. Several are hashed.
        let rest = rest.into_iter().filter(|&(_, is_other)| is_other || keys.len() > 1);
        let rest = rest.map(|(conjunct, _)| conjunct).collect();
        keys.sort_by_key(|(own, _)| own.places().next());
        let mut lower = |expression: &Expression| scope.lower(expression, self.texts);
        guards.extend(keys.iter().filter_map(|(own, _)| own.presence()).map(|it| lower(&it)));
        let signature = Signature {
            role,
            guard: guards.into_iter().reduce(Node::and).map(without_sites),
            keys: keys.iter().map(|(own, _)| without_sites(lower(own))).collect(),
        };
        (signature, keys.into_iter().map(|(_, known)| known).collect(), rest)
    }

    /// The key for each choice of one constant from each list.
    pub fn constant_keys(&mut self, known: &[&[Expression]]) -> Vec<i64> {
        let mut choices = vec![Vec::new()];
        for list in known {
            let words: Vec<_> =
                list.iter().filter_map(|it| Some(self.texts.word(it.value()?))).collect();
            let extended =
                |choice: Vec<i64>| words.iter().map(move |&word| [&choice[..], &[word]].concat());
            choices = choices.into_iter().flat_map(extended).collect();
        }
        let mut keys: Vec<_> = choices.into_iter().map(key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    pub fn step(&mut self, scope: Scope, index: usize, is_followed: bool) -> Step {
        use ConsequenceKind as Written;
        let written = &scope.rule.consequences[index].kind;
        let is_last = index + 1 == scope.rule.consequences.len();
        let goes_on = is_followed || !is_last;
        let kind = match written {
            Written::Expect { window: Window::Earlier { .. }, .. } => StepKind::ExpectEarlier,
            Written::Forbid { window: Window::Earlier { .. }, .. } => StepKind::ForbidEarlier,
            Written::Expect { .. } => StepKind::Expect,
            Written::Forbid { .. } => StepKind::Forbid,
            Written::Count { bound: CountBound::AtLeast, .. } => StepKind::AtLeast,
            Written::Count { bound: CountBound::AtMost, .. } => StepKind::AtMost,
            Written::Count { bound: CountBound::Exactly, .. } => StepKind::Exactly,
            Written::Periodic { .. } => StepKind::Periodic,
            Written::Check(_) => StepKind::Check,
            Written::Emit { event, .. } => StepKind::Emit(*event),
        };
        let mut step = Step {
            kind,
            entry: 0,
            copies: None,
            watches: [None; 2],
            store: None,
            has_deadline: written.bounds()[1].is_some(),
            leads_on: goes_on
                && matches!(kind, StepKind::Forbid | StepKind::AtMost | StepKind::Exactly),
            is_last,
        };
        if let (Written::Expect { pattern, .. }, true) = (written, goes_on) {
            step.store = self.store(scope, pattern.binding);
        }
        let body = match written {
            Written::Check(condition) => vec![Statement::Push(self.general(scope, condition))],
            Written::Emit { event, fields } => self.emission(scope, *event, fields),
            _ => self.search(scope, written, &mut step),
        };
        let copies = Copies::of(&body).filter(|_| step.watches[0].is_some());
        Step { copies, entry: self.library.add(body), ..step }
    }

    fn search(
        &mut self,
        scope: Scope,
        written: &ConsequenceKind,
        step: &mut Step,
    ) -> Vec<Statement> {
        let is_earlier = matches!(step.kind, StepKind::ExpectEarlier | StepKind::ForbidEarlier);
        let present = self.presence(scope, written.bounds().into_iter().flatten());
        let mut body: Vec<_> = present.map(|it| reject_unless(it, 0)).into_iter().collect();
        let bounds = written.bounds().map(|bound| bound.map(|it| self.general(scope, it)));
        let mut keys = Vec::new();
        for (side, pattern) in written.patterns().into_iter().enumerate() {
            let Some(pattern) = pattern else { break };
            let role = if is_earlier { Role::Remembers } else { Role::Waits };
            let Split { watch, known } = self.split(scope, pattern, role);
            step.watches[side] = Some(watch);
            let known = || known.iter().copied().flatten();
            let parts = known().map(|it| self.general(scope, it)).collect();
            keys.push(Key { parts, presence: self.presence(scope, known()) });
            if side == 0 && matches!(step.kind, StepKind::Expect | StepKind::ExpectEarlier) {
                let can_be_missed = |conjunct: &&Expression| !pattern.correlates(conjunct);
                self.is_recalled[pattern.event.0] |= pattern.conjuncts().iter().any(can_be_missed);
            }
            if is_earlier {
                self.retain(scope, pattern, written, step);
            }
        }
        body.extend(Entry::routine(bounds, keys));
        body
    }

    /// Widens what a history keeps, to serve one more step.
    fn retain(&mut self, scope: Scope, pattern: &Pattern, written: &ConsequenceKind, step: &Step) {
        let Some(Watch { table, test }) = step.watches[0] else { return };
        self.histories.resize(self.counts[Role::Remembers as usize], Retention::default());
        let retention = &mut self.histories[table as usize];
        let span = written.bounds()[1].and_then(|it| it.value()?.word());
        retention.span = retention.span.max(span.unwrap_or(i64::MAX));
        retention.keeps_repeats |= test.is_some();
        // If a later step fails, its explanation shows the event that met this one.
        let is_bare = step.kind == StepKind::ExpectEarlier && !step.has_deadline && step.is_last;
        if !is_bare || step.store.is_some() || test.is_some() {
            retention.width = 1 + scope.layouts[pattern.event.0].width;
        }
    }

    /// Pushes the event's row, without its time.
    fn emission(
        &mut self,
        scope: Scope,
        event: EventId,
        values: &[Option<Expression>],
    ) -> Vec<Statement> {
        let mut body = Vec::new();
        for (index, field) in scope.model[event].fields.iter().enumerate().skip(1) {
            let layout = &scope.layouts[event.0];
            let absent = || vec![Statement::Push(Node::Constant(0)); layout.width_of(index) + 1];
            let is_stored = layout.words[index].is_some();
            let Some(value) = &values[index] else {
                body.extend(absent().into_iter().filter(|_| is_stored));
                continue;
            };
            let mut present = Vec::new();
            if field.declared.domain != Domain::All && value.scalar != Scalar::Bool {
                let valid = Term::Valid(Box::new(value.clone()), field.declared.clone());
                let valid = Expression::new(valid, Scalar::Bool, value.span);
                present.push(reject_unless(self.general(scope, &valid), index));
            }
            if is_stored {
                present.push(match &layout.forms[index] {
                    Some(form) => self.push_leaves(scope, value, form),
                    None => Statement::Push(self.general(scope, value)),
                });
                present.extend(field.optional.then_some(Statement::Push(Node::Constant(1))));
            }
            let otherwise = match field.optional {
                true => absent().into_iter().filter(|_| is_stored).collect(),
                false => vec![Statement::Reject(index)],
            };
            match field.presence(value).map(|condition| self.general(scope, &condition)) {
                Some(condition) => body.push(Statement::If(condition, present, otherwise)),
                None => body.extend(present),
            }
        }
        body
    }

    pub fn kind(&mut self, kind: usize, given: &Layout) -> KindPlan {
        let (has_strings, given_width) = (!given.strings.is_empty(), given.width);
        let (mut plan, mut body) =
            (KindPlan { has_strings, given_width, ..KindPlan::default() }, Vec::new());
        for (Signature { role, guard, keys }, table) in std::mem::take(&mut self.tables[kind]) {
            let probes = match role {
                Role::Opens => &mut plan.opens,
                Role::Waits => &mut plan.waits,
                Role::Remembers => &mut plan.remembers,
            };
            let plain = match (&guard, &keys[..]) {
                (None, []) => Some((0, 0)),
                (None, [only]) => Area::Subject.index_of(only).map(|word| (word, -1)),
                _ => None,
            };
            if let Some((word, mask)) = plain {
                probes.push(Probe { table, word, mask: Some(mask) });
                continue;
            }
            probes.push(Probe { table, word: body.len(), mask: None });
            body.extend([
                Statement::Push(guard.unwrap_or(Node::Constant(1))),
                Statement::PushKey(keys),
            ]);
        }
        plan.is_ignored =
            [&plan.opens, &plan.waits, &plan.remembers].iter().all(|it| it.is_empty());
        plan.is_recalled = self.is_recalled[kind];
        plan.matcher = (!body.is_empty()).then(|| self.library.add(body) as usize);
        plan
    }
}

fn reject_unless(condition: Node, reason: usize) -> Statement {
    Statement::when(Node::Not(Box::new(condition)), vec![Statement::Reject(reason)])
}
