//! The vocabulary that all blocks share: tags, observations and actions.

use super::environment::Environment;
use super::expression::TOO_LARGE;
use super::order::order;
use super::scope::{Namespace, Symbol};
use super::{Checker, header};
use crate::model::{ActionId, Expression, Header, Place, Port, Scalar};
use crate::syntax::{self, Field, Item, Node};

/// A test's prerequisites are made by recursion.
const LONGEST_NEEDS: usize = 1000;

impl Checker<'_> {
    pub(super) fn check_vocabulary(&mut self) {
        self.each(|checker, item, symbol| match (&item.kind, symbol) {
            (Item::Tag { parents, .. }, Symbol::Tag(id)) => {
                checker.model[id].parents = checker.resolve_tags(parents)
            }
            (Item::Observation { declared, .. }, Symbol::Observation(id)) => {
                checker.model[id].declared = checker.resolve_type(declared);
            }
            (Item::Action(action), Symbol::Action(id)) => {
                checker.model[id].inputs = checker.ports("the input", &action.inputs);
                checker.model[id].outputs = checker.ports("the output", &action.outputs);
                for (index, field) in action.inputs.iter().enumerate() {
                    let declared = checker.model[id].inputs[index].declared.clone();
                    let declared =
                        checker.bounded(declared, "an input", field.kind.declared.span());
                    checker.model[id].inputs[index].declared = declared;
                }
                checker.declare_exceptions(id, &action.raises);
                let period = action.period.as_ref();
                checker.model[id].period =
                    period.and_then(|it| checker.at_least(1, it, Scalar::Duration));
            }
            _ => {}
        });
        // A default may read any action's output, so all ports are typed first.
        self.each(|checker, item, symbol| {
            if let (Item::Action(action), Symbol::Action(id)) = (&item.kind, symbol) {
                checker.check_action(id, action);
            }
        });

        let parents = self
            .model
            .tags
            .iter()
            .map(|tag| (tag.header.clone(), tag.parents.iter().map(|id| id.0).collect()));
        self.refuse_cycles(
            parents.collect(),
            "a tag cannot be a kind of itself",
            "remove one `is`",
        );
        let needs =
            self.model.actions.iter().map(|action| {
                (action.header.clone(), action.needs.iter().map(|id| id.0).collect())
            });
        let ordered = self.refuse_cycles(
            needs.collect(),
            "an action cannot need itself",
            "remove one `needs`, or a default that reads an output",
        );
        self.refuse_long_needs(&ordered);
    }

    fn refuse_long_needs(&mut self, ordered: &[usize]) {
        let mut lengths = vec![0; ordered.len()];
        for &index in ordered {
            let action = &self.model.actions[index];
            lengths[index] = action.needs.iter().map(|id| lengths[id.0] + 1).max().unwrap_or(0);
            if lengths[index] > LONGEST_NEEDS {
                let message = format!("this ends a chain of over {LONGEST_NEEDS} prerequisites");
                let problem = TOO_LARGE.at(action.header.span, message);
                return self.report(problem.hint("let one action stand for a stretch of them"));
            }
        }
    }

    /// Returns the nodes, each after those that it depends on.
    fn refuse_cycles(
        &mut self,
        nodes: Vec<(Header, Vec<usize>)>,
        message: &str,
        hint: &str,
    ) -> Vec<usize> {
        let (headers, dependencies): (Vec<_>, Vec<_>) = nodes.into_iter().unzip();
        let ordered = order(&dependencies);
        for cycle in ordered.cycles {
            let members: Vec<_> = cycle
                .iter()
                .map(|&node| (headers[node].name.clone(), headers[node].span))
                .collect();
            self.report_cycle(&members, message, hint);
        }
        ordered.order
    }

    fn ports(&mut self, noun: &str, fields: &[Node<Field>]) -> Vec<Port> {
        self.require_distinct(noun, fields.iter().map(|field| &field.kind.name));
        let port = |field: &Node<Field>| Port {
            header: header(&field.kind.name, field),
            declared: self.resolve_type(&field.kind.declared),
            default: None,
        };
        fields.iter().map(port).collect()
    }

    fn check_action(&mut self, id: ActionId, written: &syntax::Action) {
        let mut action = self.model[id].clone();
        action.tags = self.resolve_tags(&written.tags);
        action.needs = written.needs.iter().filter_map(|name| self.resolve_action(name)).collect();
        for (input, field) in action.inputs.iter_mut().zip(&written.inputs) {
            let mut environment = Environment::new("this default");
            environment.sees_earlier_calls = true;
            input.default = self.default(input, field, environment);
            for place in input.default.iter().flat_map(Expression::places) {
                if let Place::Latest { action: needed, .. } = place
                    && !action.needs.contains(&needed)
                {
                    action.needs.push(needed);
                }
            }
        }
        self.model[id].inputs.clone_from(&action.inputs);
        for (output, field) in action.outputs.iter_mut().zip(&written.outputs) {
            let mut environment = Environment::new("this default");
            if field.kind.value.as_ref().is_some_and(calls_old)
                && self.scope().get(Namespace::Function, "old").is_none()
            {
                environment = environment.sampling(id);
                environment.add_ports(&self.model[id], true);
            }
            let default = self.default(output, field, environment);
            output.default = default.map(|default| self.with_fixed_outputs(id, &default));
        }
        action.fixed = std::mem::take(&mut self.model[id].fixed);
        let mut environment = Environment::new("a `require`");
        environment.add_ports(&action, false);
        action.requires = written
            .requires
            .iter()
            .map(|condition| self.condition(condition, &mut environment))
            .collect();
        self.model[id] = action;
    }

    fn default(
        &mut self,
        port: &Port,
        field: &Node<Field>,
        mut environment: Environment,
    ) -> Option<Expression> {
        let default =
            self.expression(field.kind.value.as_ref()?, port.declared.scalar, &mut environment);
        if let Some(value) = default.value() {
            self.require_member(value, &port.declared, default.span);
        }
        Some(default)
    }
}

fn calls_old(written: &syntax::Expression) -> bool {
    matches!(&written.kind, syntax::ExpressionKind::Call(name, _) if name.text == "old")
        || written.children().into_iter().any(calls_old)
}
