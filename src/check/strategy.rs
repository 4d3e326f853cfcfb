//! Strategies: inference rules over the spec itself, run here because a step is typed for each match.
//!
//! Tags are derived first, stratum by stratum to a fixed point, as in Datalog. A strategy sees the
//! modules that see it. A match that reads something absent, such as the `min` of a `String`, does not fire.

use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::definition::MISPLACED;
use super::environment::Environment;
use super::expression::{MISMATCH, TOO_LARGE, error};
use super::scope::{Namespace, Symbol};
use crate::diagnostic::{Span, counted};
use crate::model::{
    ActionId, Addition, Expression, RequirementId, Scalar, StrategyId, TagId, Trial, Value,
};
use crate::options::Limit;
use crate::syntax::{self, ExpressionKind, Item, Logic, Name, Node, Operator, StrategyMember};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Requirement,
    Action,
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Requirement(RequirementId),
    Action(ActionId),
    Input(ActionId, usize),
    /// Stands for any, so that a strategy with no match is still checked; also for one that is absent.
    Any(Kind),
}

impl Kind {
    const ALL: [(&str, Self); 3] =
        [("Requirement", Self::Requirement), ("Action", Self::Action), ("Input", Self::Input)];

    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Requirement => &["id", "text", "action"],
            Self::Action => &["name"],
            Self::Input => &["name", "action", "min", "max"],
        }
    }
}

impl Subject {
    fn kind(self) -> Kind {
        match self {
            Self::Requirement(_) => Kind::Requirement,
            Self::Action(_) => Kind::Action,
            Self::Input(..) => Kind::Input,
            Self::Any(kind) => kind,
        }
    }
}

type Match<'a> = Vec<(&'a str, Subject)>;

struct Strategy<'a> {
    id: StrategyId,
    module: usize,
    members: &'a [Node<StrategyMember>],
    /// Its `when` lines.
    lines: Vec<(&'a str, Kind, Option<&'a syntax::Expression>)>,
    /// Everything that it may match.
    universe: Vec<Subject>,
    /// The tags that it asks about, each with whether it may ask for their absence.
    asked: Vec<(TagId, bool)>,
    derived: Vec<TagId>,
}

impl<'a> Checker<'a> {
    pub(super) fn apply_strategies(&mut self) {
        let mut strategies = Vec::new();
        self.each(|checker, item, symbol| {
            if let (Item::Strategy { members, .. }, Symbol::Strategy(id)) = (&item.kind, symbol) {
                strategies.extend(checker.prepare(id, members));
            }
        });
        self.derive_tags(&strategies);
        for strategy in &strategies {
            let adds = |member: &Node<_>| {
                matches!(member.kind, StrategyMember::Add { .. } | StrategyMember::Try { .. })
            };
            if strategy.members.iter().any(adds) {
                for found in self.matches(strategy) {
                    self.fire(strategy, &found);
                }
            }
        }
    }

    /// Checks what can be checked without a match. `None` if there is a mistake.
    fn prepare(
        &mut self,
        id: StrategyId,
        members: &'a [Node<StrategyMember>],
    ) -> Option<Strategy<'a>> {
        let problems = self.diagnostics.len();
        let mut strategy = Strategy {
            id,
            module: self.module,
            members,
            lines: Vec::new(),
            universe: Vec::new(),
            asked: Vec::new(),
            derived: Vec::new(),
        };
        let mut environment = Environment::new("a strategy");
        let mut names = Vec::new();
        for member in members {
            let StrategyMember::When { name, kind, condition } = &member.kind else { continue };
            let Some(&(_, kind)) = Kind::ALL.iter().find(|(known, _)| *known == kind.text) else {
                self.report_unknown("kind", kind, Kind::ALL.iter().map(|(known, _)| *known));
                return None;
            };
            names.push(name);
            environment.subjects.push((&name.text, Subject::Any(kind)));
            strategy.lines.push((&name.text, kind, condition.as_ref()));
            if let Some(condition) = condition {
                self.condition(condition, &mut environment);
                self.asked_tags(condition, false, &mut strategy.asked);
            }
        }
        self.require_distinct("the name", names);
        if strategy.lines.is_empty() || strategy.lines.len() == members.len() {
            self.report_incomplete(
                self.model[id].span,
                "a strategy needs a `when` and a `then`",
                "write `when r: Requirement where …`, and what follows from it",
            );
            return None;
        }
        for member in members {
            let subjects = &environment.subjects;
            match &member.kind {
                StrategyMember::When { .. } => {}
                StrategyMember::Add { requirement, step, .. } => {
                    self.require_kind(requirement, &[Kind::Requirement], subjects);
                    self.check_step(step, member.span, subjects);
                }
                StrategyMember::Try { input, .. } => {
                    self.require_kind(input, &[Kind::Input], subjects)
                }
                StrategyMember::Tag { subject, tag } => {
                    self.require_kind(subject, &[Kind::Requirement, Kind::Action], subjects);
                    strategy.derived.extend(self.resolve_tag(tag));
                }
            }
        }
        strategy.universe = self.universe(id);
        self.diagnostics[problems..].iter().all(|problem| problem.is_warning()).then_some(strategy)
    }

    fn require_kind(&mut self, name: &Name, kinds: &[Kind], subjects: &[(&str, Subject)]) {
        match subjects.iter().find(|(known, _)| *known == name.text) {
            None => self.report_unknown("name", name, subjects.iter().map(|(known, _)| *known)),
            Some((_, subject)) if kinds.contains(&subject.kind()) => {}
            Some((_, subject)) => {
                let problem = MISMATCH.at(
                    name.span,
                    format!("expected `{:?}`, found `{:?}`", kinds[0], subject.kind()),
                );
                self.report(problem.hint(format!("match one: `when x: {:?}`", kinds[0])));
            }
        }
    }

    fn asked_tags(
        &self,
        condition: &syntax::Expression,
        is_negated: bool,
        asked: &mut Vec<(TagId, bool)>,
    ) {
        if let ExpressionKind::Binary(Operator::Is, _, tag) = &condition.kind
            && let ExpressionKind::Name(name) = &tag.kind
            && let Some(Symbol::Tag(tag)) =
                self.scope().get(Namespace::Tag, &name.text).map(|entry| entry.symbol)
        {
            asked.push((tag, is_negated));
        }
        let is_monotone = matches!(
            condition.kind,
            ExpressionKind::Group(_)
                | ExpressionKind::Binary(Operator::Logic(Logic::And | Logic::Or), ..)
        );
        condition
            .children()
            .into_iter()
            .for_each(|child| self.asked_tags(child, is_negated || !is_monotone, asked));
    }

    fn universe(&self, id: StrategyId) -> Vec<Subject> {
        let sees = |scope: &&super::scope::Scope| {
            scope.symbols(Namespace::Strategy).any(|symbol| symbol == Symbol::Strategy(id))
        };
        let modules: FxHashSet<_> =
            self.scopes.iter().filter(sees).flat_map(|scope| &scope.modules).collect();
        let mut universe = Vec::new();
        for declaration in
            self.declarations.iter().filter(|declaration| modules.contains(&declaration.module))
        {
            match declaration.symbol {
                Symbol::Requirement(id) => universe.push(Subject::Requirement(id)),
                Symbol::Action(id) => {
                    universe.push(Subject::Action(id));
                    universe.extend(
                        (0..self.model[id].inputs.len()).map(|input| Subject::Input(id, input)),
                    );
                }
                _ => {}
            }
        }
        universe
    }

    fn is_kind_of(&self, tags: &[TagId], wanted: TagId) -> bool {
        let (mut pending, mut seen) = (tags.to_vec(), FxHashSet::default());
        while let Some(tag) = pending.pop() {
            if tag == wanted {
                return true;
            }
            pending.extend(self.model[tag].parents.iter().filter(|parent| seen.insert(**parent)));
        }
        false
    }

    fn derive_tags(&mut self, strategies: &[Strategy<'a>]) {
        let deriving: Vec<_> =
            strategies.iter().filter(|strategy| !strategy.derived.is_empty()).collect();
        let mut graph = DiGraph::<&Strategy, bool>::new();
        let nodes: Vec<_> = deriving.iter().map(|&strategy| graph.add_node(strategy)).collect();
        for (asker, &from) in deriving.iter().zip(&nodes) {
            for (deriver, &to) in deriving.iter().zip(&nodes) {
                let fed =
                    asker.asked.iter().filter(|(tag, _)| self.is_kind_of(&deriver.derived, *tag));
                if let Some(is_negated) = fed.map(|(_, is_negated)| *is_negated).max() {
                    graph.add_edge(from, to, is_negated);
                }
            }
        }
        for mut stratum in petgraph::algo::kosaraju_scc(&graph) {
            stratum.sort_unstable();
            let is_inside = |edge: &petgraph::graph::Edge<bool>| {
                stratum.contains(&edge.source()) && stratum.contains(&edge.target())
            };
            if graph.raw_edges().iter().any(|edge| edge.weight && is_inside(edge)) {
                let members: Vec<_> = stratum
                    .iter()
                    .map(|&node| &self.model[graph[node].id])
                    .map(|header| (header.name.clone(), header.span))
                    .collect();
                self.report_cycle(
                    &members,
                    "a tag is derived from its own absence",
                    "under `not`, ask only about tags that do not depend on the one derived",
                );
                continue;
            }
            while stratum.iter().fold(false, |changed, &node| self.add_tags(graph[node]) | changed)
            {
            }
        }
    }

    /// Whether any tag was new.
    fn add_tags(&mut self, strategy: &Strategy<'a>) -> bool {
        let subjects = strategy.members.iter().filter_map(|member| match &member.kind {
            StrategyMember::Tag { subject, .. } => Some(subject),
            _ => None,
        });
        let mut changed = false;
        for found in self.matches(strategy) {
            for (name, &tag) in subjects.clone().zip(&strategy.derived) {
                let tags = match matched(&found, name) {
                    Some(Subject::Requirement(id)) => &mut self.model[id].tags,
                    Some(Subject::Action(id)) => &mut self.model[id].tags,
                    _ => continue,
                };
                if !tags.contains(&tag) {
                    tags.push(tag);
                    changed = true;
                }
            }
        }
        changed
    }

    /// A join, line by line. What speaks of one line alone is tested once for each candidate, and
    /// `x.action == …` is looked up, so that common strategies take time in proportion to their matches.
    fn matches(&mut self, strategy: &Strategy<'a>) -> Vec<Match<'a>> {
        self.module = strategy.module;
        let (limit, mut work) = (self.options.limit(Limit::Expansion), 0);
        let mut found: Vec<Match> = vec![Vec::new()];
        for (index, &(name, kind, condition)) in strategy.lines.iter().enumerate() {
            let is_earlier =
                |word: &str| strategy.lines[..index].iter().any(|(earlier, ..)| *earlier == word);
            let conjuncts = condition.map(conjuncts).unwrap_or_default();
            let (joined, own): (Vec<_>, Vec<_>) =
                conjuncts.into_iter().partition(|part| mentions(part, &is_earlier));
            let mut candidates: Vec<_> = strategy
                .universe
                .iter()
                .copied()
                .filter(|subject| subject.kind() == kind)
                .collect();
            candidates.retain(|&subject| self.all_hold(&own, &[(name, subject)]));
            let key = joined.iter().find_map(|part| action_key(part, name, kind));
            let mut by_action: FxHashMap<_, Vec<_>> = FxHashMap::default();
            candidates.iter().for_each(|&subject| {
                by_action.entry(self.action_of(subject)).or_default().push(subject)
            });

            let mut longer = Vec::new();
            for partial in found {
                let candidates = match key.and_then(|key| self.subject(key, &partial)) {
                    Some(Subject::Action(action)) => {
                        by_action.get(&Some(action)).map_or(&[][..], Vec::as_slice)
                    }
                    _ => &candidates,
                };
                work += candidates.len() as u64;
                if work > limit {
                    let problem = TOO_LARGE.at(
                        self.model[strategy.id].span,
                        format!(
                            "this strategy tries over {}",
                            counted(limit as usize, "combination")
                        ),
                    );
                    self.report(
                        problem.hint("narrow its `when` lines").hint(Limit::Expansion.hint()),
                    );
                    return Vec::new();
                }
                let extended =
                    candidates.iter().map(|&subject| [&partial[..], &[(name, subject)]].concat());
                longer.extend(extended.filter(|extended| self.all_hold(&joined, extended)));
            }
            found = longer;
        }
        found
    }

    fn all_hold(
        &mut self,
        conditions: &[&syntax::Expression],
        subjects: &[(&str, Subject)],
    ) -> bool {
        let mut environment = Environment::new("a strategy");
        environment.subjects = subjects.to_vec();
        let mentions = self.mentions.len();
        let holds = conditions
            .iter()
            .all(|condition| self.condition(condition, &mut environment).truth() == Some(true));
        self.mentions.truncate(mentions);
        holds
    }

    fn fire(&mut self, strategy: &Strategy, found: &Match) {
        for member in strategy.members {
            let problems = self.diagnostics.len();
            let mut action = None;
            match &member.kind {
                StrategyMember::Add { moment, requirement, step: written } => {
                    let Some(Subject::Requirement(id)) = matched(found, requirement) else {
                        continue;
                    };
                    let Some(step) = self.check_step(written, member.span, found) else { continue };
                    let mut expressions: Vec<_> = step.expect.iter().collect();
                    if let crate::model::StepKind::Call(call) = &step.kind {
                        action = Some(call.action);
                        expressions.extend(call.arguments.iter().flatten());
                    }
                    if expressions.iter().all(|expression| expression.scalar != Scalar::Error) {
                        self.model[id].additions.push(Addition {
                            moment: *moment,
                            step,
                            strategy: strategy.id,
                        });
                    }
                }
                StrategyMember::Try { input, value } => {
                    let Some(Subject::Input(id, input)) = matched(found, input) else { continue };
                    let mut environment = Environment::new("a `try`");
                    environment.subjects = found.clone();
                    let typed = self.input_value(
                        value,
                        self.model[id].inputs[input].declared.scalar,
                        &mut environment,
                    );
                    let trial = typed.value().map(|value| Trial {
                        input,
                        value: value.clone(),
                        strategy: strategy.id,
                    });
                    self.model[id].trials.extend(trial);
                    action = Some(id);
                }
                StrategyMember::When { .. } | StrategyMember::Tag { .. } => {}
            }
            let Some(action) = action.map(|action| &self.model[action].header) else { continue };
            for problem in &mut self.diagnostics[problems..] {
                let label =
                    format!("strategy `{}` matched this action", self.model[strategy.id].name);
                *problem = problem.clone().label(action.span, label);
            }
        }
    }

    fn action_of(&self, subject: Subject) -> Option<ActionId> {
        match subject {
            Subject::Requirement(id) => self.model[id].action,
            Subject::Action(id) | Subject::Input(id, _) => Some(id),
            Subject::Any(_) => None,
        }
    }

    /// What `r`, `r.action` or an action's own name stands for.
    fn subject(
        &self,
        written: &syntax::Expression,
        subjects: &[(&str, Subject)],
    ) -> Option<Subject> {
        match &written.ungrouped().kind {
            ExpressionKind::Name(name) => matched(subjects, name),
            ExpressionKind::Field(owner, field) if field.text == "action" => {
                let owner =
                    self.subject(owner, subjects).filter(|owner| owner.kind() != Kind::Action)?;
                Some(self.action_of(owner).map_or(Subject::Any(Kind::Action), Subject::Action))
            }
            _ => None,
        }
    }

    /// A subject as a value is its name, so that two can be compared.
    fn identity(&self, subject: Subject, span: Span) -> Expression {
        let name = match subject {
            Subject::Requirement(id) => self.model[id].header.name.clone(),
            Subject::Action(id) => self.model[id].header.name.clone(),
            Subject::Input(id, input) => format!(
                "{}.{}",
                self.model[id].header.name, self.model[id].inputs[input].header.name
            ),
            Subject::Any(_) => return error(span),
        };
        Expression::constant(Value::String(name.into()), span)
    }

    pub(super) fn subject_name(
        &mut self,
        name: &Name,
        environment: &Environment,
    ) -> Option<Expression> {
        let subject = match matched(&environment.subjects, name) {
            Some(subject) => subject,
            None if environment.subjects.is_empty() || environment.sees_system => return None,
            None => {
                let Symbol::Action(action) = self.find(Namespace::Action, name)? else {
                    return None;
                };
                Subject::Action(action)
            }
        };
        Some(self.identity(subject, name.span))
    }

    pub(super) fn subject_field(
        &mut self,
        owner: &syntax::Expression,
        field: &Name,
        environment: &Environment,
    ) -> Option<Expression> {
        let (subject, span) = (self.subject(owner, &environment.subjects)?, field.span);
        let fields = subject.kind().fields();
        if !fields.contains(&field.text.as_str()) {
            self.report_unknown("field", field, fields.iter().copied());
            return Some(error(span));
        }
        let text = |text: &str| Some(Value::String(text.into()));
        let value = match (subject, field.text.as_str()) {
            (_, "action") => {
                self.action_of(subject).and_then(|action| text(&self.model[action].header.name))
            }
            (Subject::Requirement(id), "text") => {
                text(self.model[id].text.as_deref().unwrap_or_default())
            }
            (Subject::Input(action, input), "name") => {
                text(&self.model[action].inputs[input].header.name)
            }
            (Subject::Input(action, input), end) => self.model[action].inputs[input]
                .declared
                .ends()
                .and_then(|(least, greatest)| match if end == "min" { least } else { greatest } {
                    Value::Variant(_, code) => Some(Value::Int(code)),
                    Value::Bool(_) | Value::String(_) => None,
                    number => Some(number),
                }),
            _ => return Some(self.identity(subject, span)),
        };
        Some(value.map_or(error(span), |value| Expression::constant(value, span)))
    }

    /// The action of `call a` or `call r.action`.
    pub(super) fn subject_action(
        &mut self,
        subject: Subject,
        target: &Name,
        field: Option<&Name>,
    ) -> Option<ActionId> {
        let wanted = (subject.kind() != Kind::Action).then_some("action");
        if field.map(|field| field.text.as_str()) != wanted {
            let span = field.map_or(target.span, |field| target.span.to(field.span));
            let meant =
                wanted.map_or(target.text.clone(), |field| format!("{}.{field}", target.text));
            self.report(MISMATCH.at(span, "this is not an action").fix(
                format!("write `{meant}`"),
                span,
                &meant,
            ));
            return None;
        }
        self.action_of(subject)
    }

    /// `subject is tag`
    pub(super) fn has_tag(
        &mut self,
        [owner, tag]: [&syntax::Expression; 2],
        span: Span,
        environment: &Environment,
    ) -> Expression {
        let subject = self
            .subject(owner, &environment.subjects)
            .filter(|subject| subject.kind() != Kind::Input);
        let (Some(subject), ExpressionKind::Name(tag)) = (subject, &tag.kind) else {
            let problem = MISPLACED.at(
                span,
                "`is` asks whether a requirement or an action that a strategy matched has a tag",
            );
            self.report(problem.hint("to compare values, write `==` or `!=`"));
            return error(span);
        };
        let Some(tag) = self.resolve_tag(tag) else { return error(span) };
        let tags = match subject {
            Subject::Requirement(id) => &self.model[id].tags[..],
            Subject::Action(id) => &self.model[id].tags,
            _ => &[],
        };
        Expression::constant(Value::Bool(self.is_kind_of(tags, tag)), span)
    }
}

fn matched(subjects: &[(&str, Subject)], name: &Name) -> Option<Subject> {
    subjects.iter().find(|(known, _)| *known == name.text).map(|(_, subject)| *subject)
}

fn conjuncts(condition: &syntax::Expression) -> Vec<&syntax::Expression> {
    match &condition.ungrouped().kind {
        ExpressionKind::Binary(Operator::Logic(Logic::And), left, right) => {
            [conjuncts(left), conjuncts(right)].concat()
        }
        _ => vec![condition.ungrouped()],
    }
}

/// Whether an expression holds a name that `is_sought`.
pub(super) fn mentions(expression: &syntax::Expression, is_sought: &dyn Fn(&str) -> bool) -> bool {
    match &expression.kind {
        ExpressionKind::Name(name) => is_sought(&name.text),
        _ => expression.children().into_iter().any(|child| mentions(child, is_sought)),
    }
}

/// The other side of `name.action == …`, or for an action of `name == …`.
fn action_key<'e>(
    condition: &'e syntax::Expression,
    name: &str,
    kind: Kind,
) -> Option<&'e syntax::Expression> {
    let ExpressionKind::Binary(Operator::Compare(syntax::Comparison::Equal), left, right) =
        &condition.kind
    else {
        return None;
    };
    let is_named = |side: &syntax::Expression| matches!(&side.kind, ExpressionKind::Name(found) if found.text == name);
    let is_own_action = |side: &syntax::Expression| match &side.kind {
        ExpressionKind::Field(owner, field) => field.text == "action" && is_named(owner),
        _ => kind == Kind::Action && is_named(side),
    };
    [(left, right), (right, left)]
        .into_iter()
        .find(|(own, _)| is_own_action(own))
        .map(|(_, other)| &**other)
}
